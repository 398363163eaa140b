package dev.convene.runtime.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Verdict;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One job at the Head, from its launch to its result. The first failure ends it and is its verdict.
 */
public final class JobRun {
  private static final Duration SHORTEST_READER_WAIT = Duration.ofSeconds(1);

  private final int id;
  private final JobSpec spec;
  private final Patience patience;
  private final Clock clock;
  private final Consumer<Message.Down> node;
  private final JobObserver observer;
  private final Consumer<JobResult> done;
  private final Map<StreamName, Delivery> deliveries = new EnumMap<>(StreamName.class);

  private final Clock.Timer deadline;
  private Clock.Timer readerWatch = Clock.Timer.NONE;
  private @Nullable Failure failure;
  private List<String> lastWords = List.of();
  private Consumer<Boolean> fed = wantsMore -> {};
  private boolean launched;
  private boolean stopping;

  /** Whether the job was ended from outside before any rank had failed. */
  private boolean imposed;

  private boolean cancelled;
  private boolean toldOfReader;
  private boolean nodeFinished;
  private boolean over;

  JobRun(
      int id,
      JobSpec spec,
      Clock clock,
      Consumer<Message.Down> node,
      JobObserver observer,
      Consumer<JobResult> done) {
    this.id = id;
    this.spec = spec;
    this.patience = spec.patience();
    this.clock = clock;
    this.node = node;
    this.observer = observer;
    this.done = done;
    for (StreamName stream : StreamName.values()) {
      deliveries.put(stream, new Delivery(clock, observer, bytes -> credit(stream, bytes)));
    }
    Duration timeout = patience.timeout().orElse(null);
    deadline =
        timeout == null
            ? Clock.Timer.NONE
            : clock.after(timeout, () -> cancel(new Failure.TimedOut(timeout), Signal.TERM));
  }

  /** Passes a signal on to every rank. */
  public void forward(Signal signal) {
    node.accept(new Message.Forward(id, signal));
  }

  /** Ends the job from outside. From now on, a reader that has stalled is not waited for. */
  public void cancel(Failure cause, Signal signal) {
    if (!launched) {
      refuse(cause);
    } else if (!over) {
      cancelled = true;
      imposed |= failure == null;
      failure = failure == null ? cause : failure;
      stop(signal);
    }
  }

  int id() {
    return id;
  }

  JobSpec spec() {
    return spec;
  }

  boolean isLaunched() {
    return launched;
  }

  void launch(Message.Launch launch) {
    launched = true;
    observer.placed(launch.placement());
    node.accept(launch);
    Stdin stdin = launch.spec().streams().stdin();
    if (!stdin.shared() && stdin.rank() != Stdin.NONE.rank()) {
      observer.input((bytes, taken) -> clock.soon(() -> feed(bytes, taken)));
    }
  }

  /** Ends a job that has not been launched. */
  void refuse(Failure cause) {
    failure = cause;
    nodeFinished = true;
    finishIfDone();
  }

  void notice(String text) {
    observer.notice(text);
  }

  // No switch on types: linking one takes milliseconds, and every job passes here.
  void receive(Message.Report report) {
    if (report instanceof Message.Wrote wrote) {
      requireNonNull(deliveries.get(wrote.output().stream())).deliver(wrote.output());
    } else if (report instanceof Message.Exited exited) {
      exited.exits().forEach((exit, ranks) -> ranks.forEach(rank -> observer.exited(rank, exit)));
    } else if (report instanceof Message.Failed failed) {
      failed(failed.verdict().failure());
    } else if (report instanceof Message.Notice notice) {
      say(notice);
    } else if (report instanceof Message.Fed taken) {
      fed.accept(taken.wantsMore());
    } else if (report instanceof Message.Finished finished) {
      finished(finished.verdict().orElse(null));
    }
  }

  private void say(Message.Notice notice) {
    switch (notice.tone()) {
      case NEWS -> observer.notice(notice.text());
      case ANSWER -> observer.answer(notice.text());
      case DETAIL -> observer.detail(notice.text());
    }
  }

  private void feed(byte[] bytes, Consumer<Boolean> taken) {
    fed = taken;
    node.accept(new Message.Input(id, bytes));
  }

  private void failed(Failure cause) {
    if (failure != null && !stopping) {
      observer.notice(cause.message());
    }
    failure = failure == null ? cause : failure;
    if (!cause.isSurvivable() || !spec.has(Feature.KEEP_GOING)) {
      stop(Signal.TERM);
    }
  }

  /** By now the Nodes have weighed all failures, of which only the first to arrive was told. */
  private void finished(@Nullable Verdict verdict) {
    if (verdict != null && !imposed) {
      failure = verdict.failure();
      lastWords = verdict.lastWords();
    }
    nodeFinished = true;
    node.accept(new Message.Close(id));
    finishIfDone();
  }

  private void stop(Signal signal) {
    if (!stopping) {
      stopping = true;
      watchReader();
    }
    node.accept(new Message.Stop(id, signal));
  }

  private void credit(StreamName stream, int bytes) {
    node.accept(new Message.Credit(id, stream, bytes));
    finishIfDone();
  }

  /** A failed job must not sit in silence behind a reader that takes nothing. */
  private void watchReader() {
    Duration wait =
        patience.grace().compareTo(SHORTEST_READER_WAIT) > 0
            ? patience.grace()
            : SHORTEST_READER_WAIT;
    deliveries.values().forEach(Delivery::mark);
    readerWatch =
        clock.after(
            wait,
            () -> {
              deliveries.forEach(this::checkReader);
              if (!over) {
                watchReader();
              }
            });
  }

  private void checkReader(StreamName stream, Delivery delivery) {
    if (!delivery.stuckSinceMark()) {
      return;
    }
    if (cancelled) {
      delivery.abandon();
    } else if (!toldOfReader) {
      toldOfReader = true;
      observer.notice(
          requireNonNull(failure).message()
              + "; waiting for the rest of the job's "
              + stream
              + " to be read");
    }
  }

  private void finishIfDone() {
    boolean abandoned = false;
    for (Delivery delivery : deliveries.values()) {
      if (!delivery.isIdle()) {
        return;
      }
      abandoned |= delivery.isAbandoned();
    }
    if (nodeFinished && !over) {
      over = true;
      deadline.cancel();
      readerWatch.cancel();

      done.accept(new JobResult(Optional.ofNullable(failure), lastWords, abandoned));
    }
  }
}
