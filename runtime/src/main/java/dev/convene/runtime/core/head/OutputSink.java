package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.Output;
import java.util.function.IntConsumer;

/**
 * Gives one output stream of a job to its observer. The root Node gets credit back as the observer
 * consumes the output.
 */
final class OutputSink {
  private final Clock clock;
  private final JobObserver observer;
  private final IntConsumer credit;
  private final OutputWindow window = new OutputWindow(0);
  private boolean waitingSinceMark;
  private boolean abandoned;

  OutputSink(Clock clock, JobObserver observer, IntConsumer credit) {
    this.clock = clock;
    this.observer = observer;
    this.credit = credit;
  }

  void deliver(Output output) {
    int size = OutputWindow.weight(output);
    if (abandoned) {
      credit.accept(size);
    } else {
      window.sent(output);
      observer.output(output, () -> clock.soon(() -> consumed(size)));
    }
  }

  boolean isIdle() {
    return window.uncredited() == 0;
  }

  boolean isAbandoned() {
    return abandoned;
  }

  void mark() {
    waitingSinceMark = !isIdle();
  }

  /** Whether output was waiting at the last {@link #mark}, and none has been consumed since. */
  boolean stuckSinceMark() {
    return waitingSinceMark;
  }

  /** Stops waiting for the observer, and drops whatever else comes. */
  void abandon() {
    abandoned = true;
    release(window.uncredited());
  }

  private void consumed(int size) {
    if (!abandoned) {
      release(size);
    }
  }

  private void release(int size) {
    waitingSinceMark = false;
    window.credit(size);
    credit.accept(size);
  }
}
