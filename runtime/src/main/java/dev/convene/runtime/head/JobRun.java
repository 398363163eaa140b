package dev.convene.runtime.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.message.Message;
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
  private boolean cancelled;
  private boolean toldOfReader;
  private boolean nodeFinished;
  private boolean over;

  JobRun(
      int id,
      Patience patience,
      Clock clock,
      Consumer<Message.Down> node,
      JobObserver observer,
      Consumer<JobResult> done) {
    this.id = id;
    this.patience = patience;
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
    cancelled = true;
    fail(cause, signal);
  }

  void receive(Message.Up message) {
    switch (message) {
      case Message.Wrote wrote ->
          requireNonNull(deliveries.get(wrote.output().stream())).deliver(wrote.output());
      case Message.Exited exited -> observer.exited(exited.rank(), exited.exit());
      case Message.Failed failed -> fail(failed.failure(), Signal.TERM);
      case Message.Notice notice when notice.urgent() -> observer.notice(notice.text());
      case Message.Notice notice -> observer.detail(notice.text());
      case Message.Finished finished -> {
        lastWords = finished.lastWords();
        nodeFinished = true;
        finishIfDone();
      }
    }
  }

  private void fail(Failure cause, Signal signal) {
    if (over) {
      return;
    }
    if (failure == null) {
      failure = cause;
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
      boolean imposed = failure instanceof Failure.TimedOut || failure instanceof Failure.Cancelled;
      done.accept(
          new JobResult(Optional.ofNullable(failure), imposed ? List.of() : lastWords, abandoned));
    }
  }
}
