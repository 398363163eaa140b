package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.OutputCredit;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Output;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;

/**
 * Gives one output stream of a job to its observer. The root Node gets credit back as the observer
 * consumes the output.
 *
 * <p>It joins the pieces of a long line. If memory is short, the observer gets the line in parts.
 */
final class OutputSink {
  /** An observer copies a line to tag it, and JSON takes six bytes for some of its bytes. */
  private static final int COPIES = 8;

  private final Clock clock;
  private final MemoryBudget.Account memory;
  private final BiConsumer<Output, Runnable> observer;
  private final OutputCredit credit;
  private final Runnable idle;

  // The pieces of the line so far, their size, and the credit that they have not yet been given.
  private final List<byte[]> pieces = new ArrayList<>();
  private int piecesSize;
  private int piecesUncredited;

  private int unconsumed;
  private boolean waitingSinceMark;
  private boolean abandoned;

  /** {@code idle} runs whenever the observer has consumed all that it was given. */
  OutputSink(
      Clock clock,
      MemoryBudget.Account memory,
      BiConsumer<Output, Runnable> observer,
      IntConsumer sendCredit,
      Runnable idle) {
    this.clock = clock;
    this.memory = memory;
    this.observer = observer;
    this.idle = idle;
    credit = new OutputCredit(memory, sendCredit);
  }

  void deliver(Message.Wrote wrote) {
    Output output = wrote.output();
    int weight = OutputWindow.weight(output);
    credit.arrived(weight);
    if (abandoned || piecesSize + output.bytes().length == 0) {
      credit.passedOn(weight);
    } else if (wrote.continued() && memory.tryTake((long) COPIES * output.bytes().length)) {
      pieces.add(output.bytes());
      piecesSize += output.bytes().length;
      piecesUncredited += weight;
      release(0);
    } else {
      int size = weight + piecesUncredited;
      long counted = (long) COPIES * piecesSize;
      unconsumed += size;
      observer.accept(joined(output), () -> clock.soon(() -> consumed(size, counted)));
    }
  }

  boolean isIdle() {
    return unconsumed == 0;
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
    pieces.clear();
    release(unconsumed);
  }

  private Output joined(Output last) {
    if (pieces.isEmpty()) {
      return last;
    }
    ByteBuffer line = ByteBuffer.allocate(piecesSize + last.bytes().length);
    pieces.forEach(line::put);
    pieces.clear();
    piecesSize = 0;
    piecesUncredited = 0;
    return new Output(last.rank(), last.stream(), line.put(last.bytes()).array());
  }

  private void consumed(int size, long counted) {
    memory.give(counted);
    if (!abandoned) {
      release(size);
    }
  }

  private void release(int size) {
    waitingSinceMark &= size == 0;
    unconsumed -= size;
    credit.passedOn(size);
    if (isIdle()) {
      // Not before, or one long line after another would pile up for a stalled observer.
      credit.passedOn(piecesUncredited);
      piecesUncredited = 0;
      idle.run();
    }
  }
}
