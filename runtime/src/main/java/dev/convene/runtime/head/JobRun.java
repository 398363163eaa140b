package dev.convene.runtime.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.inspect.Diagnosis;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Usage;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Verdict;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One job at the Head, from its launch to its result. Its first failure ends it and is its verdict.
 */
final class JobRun {
  private static final Duration SHORTEST_READER_WAIT = Duration.ofSeconds(1);

  /** Who is told how a job fares. */
  interface Owner {
    /** All its ranks run. This is said of spawned jobs alone. */
    void started(JobRun run);

    /** It has a failure, for which its ranks are being stopped if that is {@code fatal}. */
    void failed(JobRun run, Failure failure, boolean fatal);

    void exited(JobRun run, RankSet ranks);

    /** None of its processes is left, though some output may be. */
    void vacated(JobRun run);

    void ended(JobRun run, JobResult result);
  }

  private final Message.Launch launch;
  private final long began;
  private final Patience patience;
  private final Clock clock;
  private final Consumer<Message> root;
  private final JobObserver observer;
  private final Owner owner;
  private final Onlookers onlookers;
  private final Map<Integer, Usage> usage = new HashMap<>();
  private final Map<StreamName, Delivery> deliveries = new EnumMap<>(StreamName.class);
  private Clock.Timer readerWatch = Clock.Timer.NONE;
  private @Nullable Failure failure;
  private List<String> lastWords = List.of();
  private Consumer<Boolean> fed = wantsMore -> {};
  private @Nullable Failure firstCasualty;
  private boolean anySurvived;
  private boolean stopping;

  /** Whether the job was ended from outside before any rank had failed. */
  private boolean imposed;

  private boolean cancelled;
  private boolean toldOfReader;
  private boolean vacated;
  private boolean over;

  JobRun(
      Message.Launch launch,
      Clock clock,
      Consumer<Message> root,
      JobObserver observer,
      Owner owner) {
    this.launch = launch;
    began = clock.micros();
    this.patience = launch.spec().patience();
    this.clock = clock;
    this.root = root;
    this.observer = observer;
    this.owner = owner;
    onlookers = new Onlookers(launch, clock, root);
    for (StreamName stream : StreamName.values()) {
      deliveries.put(stream, new Delivery(clock, observer, bytes -> credit(stream, bytes)));
    }
  }

  Message.Launch launch() {
    return launch;
  }

  int id() {
    return launch.job();
  }

  PoolStatus.JobStatus status(int family) {
    Placement placement = launch.placement();
    return new PoolStatus.JobStatus(
        id(),
        family,
        stopping || vacated ? PoolStatus.State.ENDING : PoolStatus.State.RUNNING,
        launch.spec().apps().getFirst().command(),
        placement.size(),
        placement.hostCount(),
        Duration.ofMillis((clock.micros() - began) / 1000));
  }

  Onlookers onlookers() {
    return onlookers;
  }

  boolean isRunning() {
    return !vacated;
  }

  void start() {
    observer.placed(launch.placement());
    root.accept(launch);
    Stdin stdin = launch.spec().streams().stdin();
    if (!stdin.shared() && stdin.rank() != Stdin.NONE.rank()) {
      observer.input((bytes, taken) -> clock.soon(() -> feed(bytes, taken)));
    }
  }

  /** Says where the ranks are, and then runs work. */
  void diagnose(Duration limit, Runnable then) {
    onlookers.send(
        new Errand.Stacks(limit),
        survey -> {
          if (!survey.ranks().isEmpty() && !stopping) {
            observer.notice(
                "time is up, and this is where the ranks are:\n  "
                    + String.join("\n  ", Diagnosis.of(survey).lines()));
          }
          then.run();
        });
  }

  void forward(Signal signal, RankSet ranks) {
    root.accept(new Message.Forward(id(), signal, ranks));
  }

  /**
   * Ends the job from outside. If it is {@code impatient}, a reader that has stalled is no longer
   * waited for.
   */
  void end(Failure cause, Signal signal, boolean impatient) {
    if (!over) {
      cancelled |= impatient;
      imposed |= failure == null;
      failure = failure == null ? cause : failure;
      stop(signal);
    }
  }

  // No switch on types: linking one takes milliseconds, and every job passes here.
  void receive(Message.Report report) {
    if (report instanceof Message.Wrote wrote) {
      requireNonNull(deliveries.get(wrote.output().stream())).deliver(wrote.output());
      onlookers.wrote(wrote.output());
    } else if (report instanceof Message.Found found) {
      onlookers.found(found);
    } else if (report instanceof Message.Used used) {
      usage.putAll(used.ranks());
    } else if (report instanceof Message.Started) {
      owner.started(this);
    } else if (report instanceof Message.Exited exited) {
      exited.exits().forEach(this::exited);
    } else if (report instanceof Message.Failed failed) {
      failed(failed.verdict().failure());
    } else if (report instanceof Message.Notice notice) {
      notice.tone().tell(observer, notice.text());
    } else if (report instanceof Message.Fed taken) {
      fed.accept(taken.wantsMore());
    } else if (report instanceof Message.Finished finished) {
      finished(finished.verdict().orElse(null));
    }
  }

  private void feed(byte[] bytes, Consumer<Boolean> taken) {
    fed = taken;
    root.accept(new Message.Input(id(), bytes));
  }

  private void exited(Exit exit, RankSet ranks) {
    ranks.forEach(
        rank -> {
          observer.exited(rank, exit);
          onlookers.exited(rank, exit);
        });
    anySurvived |= exit.status() == 0;
    if (exit.status() != 0 && firstCasualty == null) {
      int rank = ranks.stream().findFirst().orElseThrow();
      firstCasualty = new Failure.Exited(rank, launch.placement().hostNameOf(rank), exit);
    }
    owner.exited(this, ranks);
  }

  private void failed(Failure cause) {
    if (failure != null && !stopping) {
      observer.notice(cause.message());
    }
    failure = failure == null ? cause : failure;
    boolean fatal = !cause.isSurvivable() || !launch.spec().has(Feature.KEEP_GOING);
    if (fatal) {
      stop(Signal.TERM);
    }
    owner.failed(this, cause, fatal);
  }

  /** By now the Nodes have weighed all failures, of which only the first to arrive was told. */
  private void finished(@Nullable Verdict verdict) {
    if (verdict != null && !imposed) {
      failure = verdict.failure();
      lastWords = verdict.lastWords();
    } else if (failure == null && !anySurvived) {
      // A fault-tolerant job is judged by its survivors, if it has any.
      failure = firstCasualty;
    }
    vacated = true;
    root.accept(new Message.Close(id()));
    onlookers.vacated();
    if (!usage.isEmpty()) {
      observer.answer(Usage.report(Duration.ofNanos(1000 * (clock.micros() - began)), usage));
    }
    owner.vacated(this);
    finishIfDone();
  }

  private void stop(Signal signal) {
    if (!stopping) {
      stopping = true;
      watchReader();
    }
    root.accept(new Message.Stop(id(), signal));
  }

  private void credit(StreamName stream, int bytes) {
    root.accept(new Message.Credit(id(), stream, bytes));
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
    if (vacated && !over) {
      over = true;
      readerWatch.cancel();
      JobResult result = new JobResult(Optional.ofNullable(failure), lastWords, abandoned);
      onlookers.ended(result);
      owner.ended(this, result);
    }
  }
}
