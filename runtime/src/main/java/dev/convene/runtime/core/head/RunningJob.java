package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.core.platform.Clock;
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
final class RunningJob {
  private static final Duration SHORTEST_READER_WAIT = Duration.ofSeconds(1);

  /** Who is told how a job fares. */
  interface Owner {
    /** All its ranks run. This is said of spawned jobs alone. */
    void started(RunningJob run);

    /** It has a failure, for which its ranks are being stopped if that is {@code fatal}. */
    void failed(RunningJob run, Failure failure, boolean fatal);

    void exited(RunningJob run, RankSet ranks);

    /** None of its processes is left, though some output may be. */
    void ranksEnded(RunningJob run);

    void ended(RunningJob run, JobResult result);
  }

  private final Message.Launch launch;
  private final long began;
  private final Patience patience;
  private final Clock clock;
  private final Consumer<Message> root;
  private final JobObserver observer;
  private final Owner owner;
  private final JobInspector inspector;
  private final Map<Integer, ResourceUsage> usage = new HashMap<>();
  private final Map<StreamName, OutputSink> sinks = new EnumMap<>(StreamName.class);
  private Clock.Timer readerWatch = Clock.Timer.NONE;
  private @Nullable Failure failure;
  private List<String> stderrTail = List.of();
  private Consumer<Boolean> inputTaken = wantsMore -> {};
  private @Nullable Failure firstBadExit;
  private boolean anySucceeded;
  private boolean stopping;

  /** Whether the job was ended from outside before any rank had failed. */
  private boolean endedFromOutside;

  private boolean cancelled;
  private boolean readerReported;
  private boolean ranksEnded;
  private boolean over;

  RunningJob(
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
    inspector = new JobInspector(launch, clock, root);
    for (StreamName stream : StreamName.values()) {
      sinks.put(stream, new OutputSink(clock, observer, bytes -> credit(stream, bytes)));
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
        stopping || ranksEnded ? PoolStatus.State.ENDING : PoolStatus.State.RUNNING,
        launch.spec().apps().getFirst().command(),
        placement.size(),
        placement.hostCount(),
        Duration.ofMillis((clock.micros() - began) / 1000));
  }

  JobInspector inspector() {
    return inspector;
  }

  boolean isRunning() {
    return !ranksEnded;
  }

  void start() {
    observer.placed(launch.placement());
    root.accept(launch);
    Stdin stdin = launch.spec().streams().stdin();
    if (!stdin.shared() && stdin.rank() != Stdin.NONE.rank()) {
      observer.input((bytes, taken) -> clock.soon(() -> sendInput(bytes, taken)));
    }
  }

  /** Says where the ranks are, and then runs work. */
  void diagnose(Duration limit, Runnable then) {
    inspector.send(
        new InspectRequest.Stacks(limit),
        inspection -> {
          if (!inspection.ranks().isEmpty() && !stopping) {
            observer.notice(
                "time is up, and this is where the ranks are:\n  "
                    + String.join("\n  ", Diagnosis.of(inspection).lines()));
          }
          then.run();
        });
  }

  void forward(Signal signal, RankSet ranks) {
    root.accept(new Message.SendSignal(id(), signal, ranks));
  }

  /**
   * Ends the job from outside. If it is {@code impatient}, a reader that has stalled is no longer
   * waited for.
   */
  void end(Failure cause, Signal signal, boolean abandonOutput) {
    if (!over) {
      cancelled |= abandonOutput;
      endedFromOutside |= failure == null;
      failure = failure == null ? cause : failure;
      stop(signal);
    }
  }

  // No switch on types: linking one takes milliseconds, and every job passes here.
  void receive(Message.Report report) {
    if (report instanceof Message.Wrote wrote) {
      requireNonNull(sinks.get(wrote.output().stream())).deliver(wrote.output());
      inspector.wrote(wrote.output());
    } else if (report instanceof Message.Inspected inspected) {
      inspector.inspected(inspected);
    } else if (report instanceof Message.UsageReport used) {
      usage.putAll(used.ranks());
    } else if (report instanceof Message.Started) {
      owner.started(this);
    } else if (report instanceof Message.Exited exited) {
      exited.exits().forEach(this::exited);
    } else if (report instanceof Message.Failed failed) {
      failed(failed.cause().failure());
    } else if (report instanceof Message.Notice notice) {
      notice.level().tell(observer, notice.text());
    } else if (report instanceof Message.InputTaken taken) {
      inputTaken.accept(taken.wantsMore());
    } else if (report instanceof Message.Finished finished) {
      finished(finished.cause().orElse(null));
    }
  }

  private void sendInput(byte[] bytes, Consumer<Boolean> taken) {
    inputTaken = taken;
    root.accept(new Message.Input(id(), bytes));
  }

  private void exited(Exit exit, RankSet ranks) {
    ranks.forEach(
        rank -> {
          observer.exited(rank, exit);
          inspector.exited(rank, exit);
        });
    anySucceeded |= exit.status() == 0;
    if (exit.status() != 0 && firstBadExit == null) {
      int rank = ranks.stream().findFirst().orElseThrow();
      firstBadExit = new Failure.Exited(rank, launch.placement().hostNameOf(rank), exit);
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
  private void finished(@Nullable TimedFailure earliest) {
    if (earliest != null && !endedFromOutside) {
      failure = earliest.failure();
      stderrTail = earliest.stderrTail();
    } else if (failure == null && !anySucceeded) {
      // A fault-tolerant job is judged by its survivors, if it has any.
      failure = firstBadExit;
    }
    ranksEnded = true;
    root.accept(new Message.Close(id()));
    inspector.ranksEnded();
    if (!usage.isEmpty()) {
      observer.answer(
          ResourceUsage.report(Duration.ofNanos(1000 * (clock.micros() - began)), usage));
    }
    owner.ranksEnded(this);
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
    sinks.values().forEach(OutputSink::mark);
    readerWatch =
        clock.after(
            wait,
            () -> {
              sinks.forEach(this::checkReader);
              if (!over) {
                watchReader();
              }
            });
  }

  private void checkReader(StreamName stream, OutputSink sink) {
    if (!sink.stuckSinceMark()) {
      return;
    }
    if (cancelled) {
      sink.abandon();
    } else if (!readerReported) {
      readerReported = true;
      observer.notice(
          requireNonNull(failure).message()
              + "; waiting for the rest of the job's "
              + stream
              + " to be read");
    }
  }

  private void finishIfDone() {
    boolean abandoned = false;
    for (OutputSink sink : sinks.values()) {
      if (!sink.isIdle()) {
        return;
      }
      abandoned |= sink.isAbandoned();
    }
    if (ranksEnded && !over) {
      over = true;
      readerWatch.cancel();
      JobResult result = new JobResult(Optional.ofNullable(failure), stderrTail, abandoned);
      inspector.ended(result);
      owner.ended(this, result);
    }
  }
}
