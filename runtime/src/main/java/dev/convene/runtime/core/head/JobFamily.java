package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.RankOffsets;
import dev.convene.runtime.core.message.SpawnOptions;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.job.options.WatchdogLimits;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a {@link SubmittedJob}: that job and all the jobs that it spawns. They fail
 * together, and have one result.
 *
 * <ol>
 *   <li>The constructor launches the first member.
 *   <li>{@link #spawn} adds a member. The rank that asked is answered when all the new ranks run.
 *   <li>A fatal failure of one member stops all the others.
 *   <li>When the last member has ended, the submitted job gets the result, exactly once.
 * </ol>
 *
 * <p>The first member to fail, or the first cause from outside, decides the result.
 *
 * <p>Caveat: a spawned job that cannot start does not fail the family. Its parent rank gets an
 * error instead. Nor does one whose end was asked for: see {@link SpawnedJob}.
 */
final class JobFamily {
  private static final Duration STACK_LIMIT = Duration.ofSeconds(5);

  /** A spawn whose caller has not been answered yet. */
  private record PendingSpawn(Proc parent, Consumer<HeadRequest.Reply> answer) {}

  private final SubmittedJob job;
  private final Head head;
  private final JobObserver observer;
  private final Map<Integer, RunningJob> members = new LinkedHashMap<>();
  private final Map<Integer, PendingSpawn> pendingSpawns = new HashMap<>();

  private final Map<Integer, SpawnedJob> spawned = new HashMap<>();

  /** The spawned jobs that could not start, and have not ended yet. */
  private final Set<Integer> failedSpawns = new HashSet<>();

  /** The signalled jobs that a failure has stopped, and whose end shows if that was asked for. */
  private final Set<Integer> judgedAtEnd = new HashSet<>();

  private final RunningJob first;
  private final @Nullable Watchdog watchdog;
  private JobResult result = new JobResult(Optional.empty(), List.of(), false);
  private boolean outputAbandoned;

  /**
   * The job whose failure is the family's: 0 while there is none, and -1 for a cause from outside.
   */
  private int failedJob;

  private @Nullable SentSignals signals;
  private long failedAt;
  private int ranksLaunched;
  private boolean lostHost;
  private boolean ending;

  JobFamily(SubmittedJob job, Head head, Message.Launch launch) {
    this.job = job;
    this.head = head;
    observer = job.observer();
    first = add(launch, observer);
    WatchdogLimits limits = Supervision.of(job.spec()).watchdog();
    watchdog = limits.isOn() ? new Watchdog(this, head, limits) : null;
  }

  SubmittedJob job() {
    return job;
  }

  /** The number of the job that was submitted. */
  int id() {
    return job.id();
  }

  /** The member that was not spawned, even if it has ended. */
  RunningJob first() {
    return first;
  }

  /** Passes a signal on to every rank. */
  void forward(Signal signal) {
    for (RunningJob run : members.values()) {
      run.forward(signal, RankSet.upTo(run.launch().placement().size()));
    }
  }

  /** Ends the members from outside, as {@link RunningJob#end} does. */
  void end(Failure cause, Signal signal, boolean abandonOutput) {
    recordFailure(-1, cause);
    ending = true;
    List.copyOf(members.values()).forEach(run -> run.end(cause, signal, abandonOutput));
  }

  /** Ranks have been sent a signal on request, or by Slurm. */
  void signalled(Signal signal) {
    if (job.restarts().max() > 0) {
      signals().add(signal, head.clock().micros());
    }
  }

  /** The user's or the scheduler's signal that may have caused the family's failure. */
  Optional<Signal> signalBehind(Failure failure) {
    return signals().causeOf(failure, failedAt);
  }

  private SentSignals signals() {
    signals = signals == null ? new SentSignals() : signals;
    return signals;
  }

  boolean hasFailed() {
    return failedJob != 0;
  }

  /** When the Head first heard of a failure, in microseconds. */
  long failedAt() {
    return failedAt;
  }

  /** Whether a host was lost with ranks of a member. */
  boolean hasLostHost() {
    return lostHost;
  }

  JobSpec spec() {
    return job.spec();
  }

  JobObserver observer() {
    return observer;
  }

  boolean isEnding() {
    return ending;
  }

  boolean has(int member) {
    return members.containsKey(member);
  }

  Collection<RunningJob> members() {
    return members.values();
  }

  /** How the ranks of the next job are numbered among those of the family. */
  RankOffsets offsetsOf(Placement next) {
    List<Message.Launch> running =
        members.values().stream().filter(RunningJob::isRunning).map(RunningJob::launch).toList();
    return RankOffsets.after(ranksLaunched, running, next);
  }

  /** Says where the ranks are, unless they are ending already, and ends them. */
  void timeOut(Failure cause) {
    if (ending) {
      end(cause, Signal.TERM, true);
      return;
    }
    recordFailure(-1, cause);
    Countdown told = new Countdown(members.size(), () -> end(cause, Signal.TERM, true));
    for (RunningJob run : List.copyOf(members.values())) {
      run.diagnose("time is up", Message.NoticeLevel.NORMAL, STACK_LIMIT, told::tick);
    }
  }

  void spawn(Message.Launch launch, SpawnOptions options, Consumer<HeadRequest.Reply> answer) {
    pendingSpawns.put(launch.job(), new PendingSpawn(launch.parent().orElseThrow().proc(), answer));
    SpawnedJob child = new SpawnedJob(options, launch.spec().has(Feature.KEEP_GOING));
    spawned.put(launch.job(), child);
    JobObserver watcher = observer.spawned(launch.job());
    if (options.tagged() || options.stamped()) {
      watcher.tagLines(options.tagged(), options.stamped());
    }
    child.startClock(add(launch, watcher), head.clock(), watcher);
  }

  /** Empty for the job that was submitted. */
  Optional<SpawnedJob> spawned(RunningJob run) {
    return Optional.ofNullable(spawned.get(run.id()));
  }

  /** Whether a member's failure is only the end that another member has asked for. */
  boolean wasAskedFor(RunningJob run, Failure failure) {
    SpawnedJob child = spawned.get(run.id());
    return child != null && child.wasAskedFor(failure);
  }

  void exited(RunningJob run, Exit exit, RankSet ranks) {
    SpawnedJob child = spawned.get(run.id());
    if (child != null) {
      child.exited(exit, ranks);
    }
  }

  /** All ranks of a spawned job run. */
  void started(RunningJob run) {
    PendingSpawn spawn = failedSpawns.contains(run.id()) ? null : pendingSpawns.remove(run.id());
    if (spawn != null) {
      Published name = new Published(spawn.parent(), run.launch().name(), new Value.None());
      spawn.answer().accept(new HeadRequest.Reply(Status.SUCCESS, List.of(name)));
    }
  }

  /** A member has failed. If that is {@code fatal}, its ranks are being stopped. */
  void failed(RunningJob run, Failure failure, boolean fatal) {
    lostHost |= failure instanceof Failure.HostLost;
    if (pendingSpawns.containsKey(run.id()) && failure instanceof Failure.Unable) {
      failedSpawns.add(run.id());
    } else if (spawned.containsKey(run.id()) && spawned.get(run.id()).isJudgedAtEnd(failure)) {
      judgedAtEnd.add(run.id());
    } else if (!failedSpawns.contains(run.id()) && !wasAskedFor(run, failure)) {
      recordFailure(run.id(), failure);
      if (fatal) {
        endOthers(run, failure);
      }
    }
  }

  private void endOthers(RunningJob failed, Failure failure) {
    if (!ending) {
      ending = true;
      List.copyOf(members.values()).stream()
          .filter(other -> other.id() != failed.id())
          .forEach(other -> other.end(failure, Signal.TERM, false));
    }
  }

  void ended(RunningJob run, JobResult own) {
    members.remove(run.id());
    head.ended(run);
    // The followers of a job that may be restarted stay until its last attempt has ended.
    if (run.isSpawned() || job.restarts().max() == 0) {
      run.inspector().ended(own);
    }
    if (run.isSpawned()) {
      head.config().events().ended(run.id(), own);
    }
    PendingSpawn spawn = pendingSpawns.remove(run.id());
    boolean askedFor = own.failure().isPresent() && wasAskedFor(run, own.failure().get());
    SpawnedJob child = spawned.remove(run.id());
    if (child != null) {
      child.stopClock();
    }
    if (judgedAtEnd.remove(run.id()) && !askedFor && !failedSpawns.contains(run.id())) {
      endOthers(run, own.failure().orElseThrow());
    }
    if (failedSpawns.remove(run.id()) || (askedFor && spawn != null)) {
      refuseSpawn(requireNonNull(spawn).parent(), own.failure().orElseThrow(), spawn.answer());
    } else if (own.failure().isPresent()
        && !askedFor
        && (failedJob == 0 || failedJob == run.id())) {
      failedJob = run.id();
      Failure failure = own.failure().get();
      Failure cause = run.isSpawned() ? new Failure.OfSpawned(run.id(), failure) : failure;
      result = new JobResult(Optional.of(cause), own.lastWords(), false, own.explanation());
    }
    outputAbandoned |= own.outputAbandoned();
    if (members.isEmpty()) {
      finish();
    }
  }

  private void finish() {
    ending = true;
    if (watchdog != null) {
      watchdog.stop();
    }
    job.attemptEnded(
        new JobResult(result.failure(), result.lastWords(), outputAbandoned, result.explanation()));
  }

  void refuseSpawn(Proc parent, Failure cause, Consumer<HeadRequest.Reply> answer) {
    if (!ending) {
      observer.notice("rank " + parent.rank() + " cannot spawn: " + cause.message());
    }
    answer.accept(HeadRequest.Reply.of(Status.FAILED_TO_LAUNCH));
  }

  private RunningJob add(Message.Launch launch, JobObserver watcher) {
    RunningJob run = new RunningJob(launch, head, this, watcher);
    members.put(run.id(), run);
    ranksLaunched += launch.placement().size();
    head.launched(run);
    run.start();
    return run;
  }

  /**
   * Records the family's first failure. A job's failure is replaced by its final form when that job
   * ends.
   */
  private void recordFailure(int member, Failure cause) {
    if (failedJob == 0) {
      failedJob = member;
      failedAt = head.clock().micros();
      result = JobResult.of(cause);
    }
  }
}
