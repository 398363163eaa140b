package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One job at the Head, from its launch to its result.
 *
 * <ol>
 *   <li>{@link #start} sends {@code Launch}.
 *   <li>Output goes to the observer through an {@link OutputSink} for each stream, which sends
 *       {@code Credit} back as the observer consumes it.
 *   <li>The first fatal {@code Failed}, or {@link #end}, sends {@code Stop}. If the other ranks do
 *       not end at once, the user is told of the failure without waiting for them.
 *   <li>{@code Finished} says that no process is left. The job sends {@code Close}, and its slots
 *       are free.
 *   <li>When the observer has consumed all output, the family gets the result, exactly once.
 * </ol>
 *
 * <p>The first failure to arrive stops the job, but may only be the effect of another. So the
 * result has the earliest failure, which comes with {@code Finished}. A cause from outside stands
 * if it came before any failure.
 *
 * <p>Caveat: a reader that takes no output delays the result for ever, unless the job is cancelled
 * or times out. A failed job tells the user that it waits.
 */
final class RunningJob {
  private static final Duration SHORTEST_READER_WAIT = Duration.ofSeconds(1);

  /** A job that ends sooner than this reports its failure only once, in its result. */
  private static final Duration FAILURE_NOTICE_DELAY = Duration.ofSeconds(1);

  private final Message.Launch launch;
  private final long began;
  private final Head head;
  private final Clock clock;

  private final JobObserver observer;
  private final JobFamily family;
  private final JobInspector inspector;
  private final Map<Integer, ResourceUsage> usage = new HashMap<>();
  private final Map<StreamName, OutputSink> sinks = new EnumMap<>(StreamName.class);
  private final MemoryBudget.Account outputMemory;
  private final EventWindow eventWindow;
  private final PoolEvents events;
  private Clock.Timer readerWatch = Clock.Timer.NONE;
  private final Set<Message.NoticeLevel> shownLevels = new HashSet<>();
  private Clock.Timer failureNotice = Clock.Timer.NONE;
  private @Nullable Failure failure;
  private List<String> stderrTail = List.of();
  private List<String> explanation = List.of();
  private Consumer<Boolean> inputTaken = wantsMore -> {};
  private @Nullable Failure firstBadExit;
  private @Nullable String killNotice;
  private boolean anySucceeded;
  private boolean anyJoined;
  private boolean wrote;
  private boolean stopping;

  /** Whether the job was ended from outside before any rank had failed. */
  private boolean endedFromOutside;

  private boolean cancelled;
  private boolean readerReported;
  private @Nullable GroupTable groups;
  private boolean ranksEnded;
  private boolean over;

  RunningJob(Message.Launch launch, Head head, JobFamily family, JobObserver observer) {
    this.launch = launch;
    this.head = head;
    this.family = family;
    this.observer = observer;
    clock = head.clock();
    began = clock.micros();
    events = head.config().events();
    inspector = new JobInspector(launch, shownId(), head, this::signalled);
    outputMemory = head.config().memory().outputAccount();
    eventWindow = new EventWindow(launch.job(), head.config().memory().account(), head::send);
    for (StreamName stream : StreamName.values()) {
      IntConsumer credit = bytes -> head.send(new Message.Credit(id(), stream, bytes));
      sinks.put(
          stream, new OutputSink(clock, outputMemory, this::output, credit, this::finishIfDone));
    }
  }

  Message.Launch launch() {
    return launch;
  }

  int id() {
    return launch.job();
  }

  boolean isSpawned() {
    return launch.parent().isPresent();
  }

  /** The number by which users know the job. All attempts at a job go by that of the first. */
  int shownId() {
    return isSpawned() ? id() : family.id();
  }

  JobFamily family() {
    return family;
  }

  PoolStatus.JobStatus status() {
    Placement placement = launch.placement();
    return new PoolStatus.JobStatus(
        shownId(),
        family.id(),
        stopping || ranksEnded ? PoolStatus.State.ENDING : PoolStatus.State.RUNNING,
        launch.spec().apps().getFirst().command(),
        placement.size(),
        placement.hostCount(),
        Duration.ofMillis((clock.micros() - began) / 1000));
  }

  JobInspector inspector() {
    return inspector;
  }

  EventWindow eventWindow() {
    return eventWindow;
  }

  /** It is made on first use, so that a plain launch does not load its class. */
  GroupTable groups() {
    if (groups == null) {
      groups = new GroupTable(head.config().memory());
    }
    return groups;
  }

  boolean isRunning() {
    return !ranksEnded;
  }

  /**
   * Whether its ranks may pull from or sample a job: one of their family, or the one they debug.
   */
  boolean mayWatch(RunningJob other) {
    return other.family.equals(family)
        || launch.spec().debugTarget().equals(Optional.of(other.launch.name()));
  }

  void start() {
    observer.placed(launch.placement());
    head.send(launch);
    Stdin stdin = launch.spec().streams().stdin();
    if (!stdin.shared() && stdin.rank() != Stdin.NONE.rank()) {
      observer.input((bytes, taken) -> clock.soon(() -> sendInput(bytes, taken)));
    }
  }

  /** Whether output has come since the last call, or still waits for its reader. */
  boolean takeOutputActivity() {
    boolean active = wrote || !sinks.values().stream().allMatch(OutputSink::isIdle);
    wrote = false;
    return active;
  }

  /** Tells the user why and where the ranks' stacks are, and then runs {@code then}. */
  void diagnose(String why, Message.NoticeLevel level, Duration limit, Runnable then) {
    inspector.send(
        new InspectRequest.Stacks(limit),
        inspection -> {
          if (!inspection.ranks().isEmpty() && !stopping) {
            level.tell(
                observer,
                why
                    + ", and this is where the ranks are:\n  "
                    + String.join("\n  ", Diagnosis.of(inspection).lines()));
          }
          then.run();
        });
  }

  void forward(Signal signal, RankSet ranks) {
    inspector.signal(signal, ranks);
  }

  /** Passes on a signal of PMIx's job control. A SIGKILL would else be put down to Linux. */
  void control(Signal signal, RankSet ranks, String sender) {
    if (signal == Signal.KILL) {
      killNotice = sender + " has sent SIGKILL to " + ranks.named() + ", by job control";
    }
    forward(signal, ranks);
  }

  /** Why the job has failed so far. It is final when its ranks have ended. */
  Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }

  /**
   * Ends the job from outside. With {@code abandonOutput}, a reader that has stalled is no longer
   * waited for.
   */
  void end(Failure cause, Signal signal, boolean abandonOutput) {
    if (!over) {
      cancelled |= abandonOutput;
      endedFromOutside |= failure == null;
      failure = failure == null ? cause : failure;
      stop(cause, signal);
    }
  }

  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  void receive(Message.Report report) {
    if (report instanceof Message.Wrote piece) {
      requireNonNull(sinks.get(piece.output().stream())).deliver(piece);
    } else if (report instanceof Message.Inspected inspected) {
      inspector.inspected(inspected);
    } else if (report instanceof Message.UsageReport used) {
      usage.putAll(used.ranks());
    } else if (report instanceof Message.SignalledBySlurm slurm) {
      signalled(slurm.signal());
    } else if (report instanceof Message.Started) {
      family.started(this);
    } else if (report instanceof Message.Exited exited) {
      anyJoined |= !exited.joined().isEmpty();
      exited.exits().forEach(this::exited);
    } else if (report instanceof Message.Failed failed) {
      failed(head.slurmEnding().explain(failed.cause().failure()));
    } else if (report instanceof Message.Notice notice) {
      notice(notice.level(), notice.text());
    } else if (report instanceof Message.InputTaken taken) {
      inputTaken.accept(taken.wantsMore());
    } else if (report instanceof Message.EventsTaken) {
      eventWindow.taken();
    } else if (report instanceof Message.Finished finished) {
      reportNoneJoined();
      reportTurn(finished.turn());
      finished(finished.cause().orElse(null));
    } else {
      throw report.unexpected();
    }
  }

  private void notice(Message.NoticeLevel level, String text) {
    if (level.isShownOnce() && !shownLevels.add(level)) {
      return;
    } else if (level == Message.NoticeLevel.PROGRESS) {
      // The watchdog must not end a long copy that goes on.
      wrote = true;
    } else if (level != Message.NoticeLevel.DETAIL) {
      events.notice(shownId(), text);
    }
    level.tell(observer, text);
  }

  private void output(Output output, Runnable consumed) {
    wrote = true;
    observer.output(output, consumed);
    inspector.wrote(output);
  }

  /** A parent may signal the jobs that it has spawned as part of its work. */
  private void signalled(Signal signal) {
    if (!isSpawned()) {
      family.signalled(signal);
    }
  }

  private void reportNoneJoined() {
    if (anySucceeded && !anyJoined) {
      observer.detail(
          "no rank joined the job by PMIx or PMI; an MPI program that loses Convene's variables,"
              + " as under env -i, runs alone in a world of one");
    }
  }

  private void reportTurn(Message.LongestTurn turn) {
    long millis = Math.ceilDiv(turn.micros(), 1000);
    if (millis > 0) {
      observer.detail("the event loop's longest turn took " + millis + " ms, on " + turn.host());
    }
  }

  private void sendInput(byte[] bytes, Consumer<Boolean> taken) {
    inputTaken = taken;
    head.send(new Message.Input(id(), bytes));
  }

  private void exited(Exit exit, RankSet ranks) {
    ranks.forEach(
        rank -> {
          observer.exited(rank, exit);
          inspector.exited(rank, exit);
        });
    family.exited(this, exit, ranks);
    anySucceeded |= exit.status() == 0;
    if (exit.status() != 0 && (firstBadExit == null || family.wasAskedFor(this, firstBadExit))) {
      // The exit of a rank that another job has killed stands only if there is no other.
      for (int rank : ranks.stream().toArray()) {
        firstBadExit = new Failure.Exited(rank, launch.placement().hostNameOf(rank), exit);
        if (!family.wasAskedFor(this, firstBadExit)) {
          break;
        }
      }
    }
    head.exited(this, ranks);
  }

  private void failed(Failure cause) {
    events.failed(shownId(), cause);
    if (failure != null && !stopping) {
      observer.notice(cause.message());
    }
    failure = failure == null ? cause : failure;
    boolean fatal = !cause.isSurvivable() || !launch.spec().has(Feature.KEEP_GOING);
    boolean askedFor = family.wasAskedFor(this, cause);
    if (killNotice != null && !(fatal && askedFor)) {
      observer.notice(killNotice);
    }
    killNotice = null;
    if (fatal && !stopping && !askedFor) {
      failureNotice = clock.after(FAILURE_NOTICE_DELAY, () -> tellFailure(cause));
    }
    if (fatal) {
      stop(cause, Signal.TERM);
    }
    family.failed(this, cause, fatal);
  }

  private void tellFailure(Failure cause) {
    if (!head.slurmEnding().covers(cause)) {
      observer.notice(cause.message() + "; ending the job");
    } else if (cause instanceof Failure.OfRank) {
      observer.notice(cause.message() + "; killing the other ranks is left to Slurm");
    }
  }

  /** Handles {@code Finished}, which has the earliest failure of all hosts. */
  private void finished(@Nullable TimedFailure earliest) {
    if (earliest != null && !endedFromOutside) {
      failure = head.slurmEnding().explain(earliest.failure());
      stderrTail = earliest.stderrTail();
      explanation = earliest.explanation();
    } else if (failure == null && !anySucceeded) {
      // A fault-tolerant job fails only if no rank has succeeded.
      failure = firstBadExit;
    }
    if (hidesLaterFailure()) {
      failure = firstBadExit;
      stderrTail = List.of();
      explanation = List.of();
    }
    ranksEnded = true;
    failureNotice.cancel();
    eventWindow.close();
    head.send(new Message.Close(id()));
    inspector.ranksEnded();
    if (!usage.isEmpty()) {
      observer.answer(
          ResourceUsage.report(Duration.ofNanos(1000 * (clock.micros() - began)), usage));
    }
    head.ranksEnded(this);
    finishIfDone();
  }

  /** Whether the job has gone on after a kill that was asked for, and then failed by itself. */
  private boolean hidesLaterFailure() {
    return !stopping
        && failure != null
        && family.wasAskedFor(this, failure)
        && firstBadExit != null
        && !family.wasAskedFor(this, firstBadExit);
  }

  private void stop(Failure cause, Signal signal) {
    events.stopping(shownId(), signal, cause);
    if (!stopping) {
      stopping = true;
      watchReader();
    }
    Runnable send =
        () -> {
          if (!ranksEnded) {
            head.send(new Message.Stop(id(), signal));
          }
        };
    head.slurmEnding().stop(cause, signal, send);
  }

  /**
   * Checks at intervals whether the reader takes output, so that a failed job does not wait in
   * silence.
   */
  private void watchReader() {
    Duration grace = launch.spec().patience().grace();
    Duration wait = grace.compareTo(SHORTEST_READER_WAIT) > 0 ? grace : SHORTEST_READER_WAIT;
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
      String waiting = "; waiting for the rest of the job's " + stream + " to be read";
      observer.notice(requireNonNull(failure).message() + waiting);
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
      outputMemory.close();
      JobResult result =
          new JobResult(Optional.ofNullable(failure), stderrTail, abandoned, explanation);
      family.ended(this, result);
    }
  }
}
