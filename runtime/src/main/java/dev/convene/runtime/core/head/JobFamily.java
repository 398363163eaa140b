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
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.PoolStatus;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A submitted job and all the jobs that it spawns. They fail together, and have one result.
 *
 * <ol>
 *   <li>The family exists from the submission on. Until {@link #launch} it has no member, and a
 *       cancel or {@link #refuse} ends it at once.
 *   <li>{@link #spawn} adds a member. The rank that asked is answered when all the new ranks run.
 *   <li>A fatal failure of one member stops all the others.
 *   <li>When the last member has ended, {@code done} gets the result, exactly once. If the job has
 *       failed and may be restarted, the {@link Restarter} decides first. Between two attempts the
 *       family has no member again.
 * </ol>
 *
 * <p>The first member to fail, or the first cause from outside, decides the result.
 *
 * <p>Caveat: a spawned job that cannot start does not fail the family. Its parent rank gets an
 * error instead. Nor does one whose end was asked for: see {@link SpawnedJob}.
 */
public final class JobFamily {
  private static final Duration STACK_LIMIT = Duration.ofSeconds(5);

  private static final JobResult SUCCESS = new JobResult(Optional.empty(), List.of(), false);

  /** A spawn whose caller has not been answered yet. */
  private record PendingSpawn(Proc parent, Consumer<HeadRequest.Reply> answer) {}

  private final int id;
  private final Head head;
  private final JobObserver observer;
  private final Consumer<JobResult> done;
  private final Map<Integer, RunningJob> members = new LinkedHashMap<>();
  private final Map<Integer, PendingSpawn> pendingSpawns = new HashMap<>();

  private final Map<Integer, SpawnedJob> spawned = new HashMap<>();

  /** The spawned jobs that could not start, and have not ended yet. */
  private final Set<Integer> failedSpawns = new HashSet<>();

  /** The signalled jobs that a failure has stopped, and whose end shows if that was asked for. */
  private final Set<Integer> judgedAtEnd = new HashSet<>();

  private Clock.Timer deadline = Clock.Timer.NONE;
  private JobResult result = SUCCESS;
  private boolean outputAbandoned;

  /**
   * The job whose failure is the family's: 0 while there is none, and -1 for a cause from outside.
   */
  private int failedJob;

  private JobSpec spec;

  /** The latest attempt at the job that was submitted, even if it has ended. */
  private @Nullable RunningJob attempt;

  private @Nullable Restarter restarter;
  private @Nullable Watchdog watchdog;

  /** Between two attempts, why the last has failed. */
  private @Nullable Failure restartCause;

  private long failedAt;
  private boolean lostHost;
  private boolean cancelled;

  private final long submitted;
  private int ranksLaunched;
  private boolean accepted;
  private boolean launched;
  private boolean ending;

  JobFamily(int id, JobSpec spec, Head head, JobObserver observer, Consumer<JobResult> done) {
    this.id = id;
    submitted = head.clock().micros();
    this.spec = spec;
    this.head = head;
    this.observer = observer;
    this.done = done;
  }

  /** The number of the job that was submitted. */
  public int id() {
    return id;
  }

  /** Passes a signal on to every rank. */
  public void forward(Signal signal) {
    for (RunningJob run : members.values()) {
      run.forward(signal, RankSet.upTo(run.launch().placement().size()));
    }
  }

  /** Ends the jobs from outside. From now on, a reader that has stalled is not waited for. */
  public void cancel(Failure cause, Signal signal) {
    cancelled = true;
    if (launched) {
      endAttempt(cause, signal, true);
    } else {
      refuse(cause);
    }
  }

  /** Ends the jobs from outside, but allows a restart. */
  void endAttempt(Failure cause, Signal signal, boolean abandonOutput) {
    recordFailure(-1, cause);
    ending = true;
    List.copyOf(members.values()).forEach(run -> run.end(cause, signal, abandonOutput));
  }

  /** The job number of the latest attempt, or {@link JobNumbers#NONE} before the first. */
  int attempt() {
    return attempt == null ? JobNumbers.NONE : attempt.id();
  }

  boolean isCancelled() {
    return cancelled;
  }

  /** Whether a host was lost with ranks of the latest attempt. */
  boolean hasLostHost() {
    return lostHost;
  }

  JobSpec spec() {
    return spec;
  }

  JobObserver observer() {
    return observer;
  }

  boolean isEnding() {
    return ending;
  }

  boolean has(int job) {
    return members.containsKey(job);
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

  Stream<PoolStatus.JobStatus> status() {
    Duration age = Duration.ofMillis((head.clock().micros() - submitted) / 1000);
    List<String> command = spec.apps().getFirst().command();
    return launched
        ? members.values().stream().map(RunningJob::status)
        : Stream.of(new PoolStatus.JobStatus(id, id, PoolStatus.State.WAITING, command, 0, 0, age));
  }

  void accept() {
    if (!accepted) {
      accepted = true;
      observer.accepted(id);
    }
  }

  /**
   * Starts the time limit, unless it runs already. It includes the start of a job's own pool, but
   * not a wait for slots.
   */
  void startClock() {
    Duration limit = spec.patience().timeout().orElse(null);
    if (limit != null && deadline.equals(Clock.Timer.NONE)) {
      deadline = head.clock().after(limit, () -> timeOut(new Failure.TimedOut(limit)));
    }
  }

  private void timeOut(Failure cause) {
    cancelled |= !launched || !Supervision.of(spec).restarts().retries();
    if (!launched) {
      refuse(cause);
    } else if (ending) {
      endAttempt(cause, Signal.TERM, true);
    } else {
      recordFailure(-1, cause);
      Countdown told = new Countdown(members.size(), () -> endAttempt(cause, Signal.TERM, true));
      for (RunningJob run : List.copyOf(members.values())) {
        run.diagnose("time is up", Message.NoticeLevel.NORMAL, STACK_LIMIT, told::tick);
      }
    }
  }

  void launch(Message.Launch launch) {
    launched = true;
    accept();
    startClock();
    lostHost = false;
    RunningJob earlier = attempt;
    attempt = add(launch, observer);
    if (earlier != null) {
      attempt.inspector().succeed(earlier.inspector());
    }
    WatchdogLimits limits = Supervision.of(spec).watchdog();
    watchdog = limits.isOn() ? new Watchdog(this, head, limits) : null;
  }

  /** Forgets the attempt that has failed. The family is then as before its launch. */
  void awaitRestart(JobSpec next) {
    spec = next;
    restartCause = result.failure().orElseThrow();
    result = SUCCESS;
    failedJob = 0;
    ranksLaunched = 0;
    launched = false;
    ending = false;
    outputAbandoned = false;
    if (Supervision.of(spec).restarts().retries()) {
      deadline.cancel();
      deadline = Clock.Timer.NONE;
    }
  }

  void restart(JobSpec onItsHosts) {
    spec = onItsHosts;
    head.restart(this);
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

  /** Ends a family that has not been launched. */
  void refuse(Failure cause) {
    launched = true;
    boolean unplaced =
        restarter != null && restartCause != null && !cancelled && cause instanceof Failure.Unable;
    recordFailure(
        -1,
        unplaced ? requireNonNull(restarter).explain(cause, requireNonNull(restartCause)) : cause);
    finish();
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
    if (run.isSpawned() || !mayRestart()) {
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
      result = new JobResult(Optional.of(cause), own.lastWords(), false);
    }
    outputAbandoned |= own.outputAbandoned();
    if (members.isEmpty()) {
      attemptEnded();
    }
  }

  private boolean mayRestart() {
    return Supervision.of(spec).restarts().max() > 0;
  }

  private void attemptEnded() {
    ending = true;
    if (watchdog != null) {
      watchdog.stop();
    }
    if (result.failure().isEmpty() || !mayRestart()) {
      finish();
      return;
    }
    restarter = restarter == null ? new Restarter(this, head) : restarter;
    RunningJob last = requireNonNull(attempt);
    restarter.attemptFailed(last.launch(), whole(), failedAt, last.inspector().signalsSent());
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
  private void recordFailure(int job, Failure cause) {
    if (failedJob == 0) {
      failedJob = job;
      failedAt = head.clock().micros();
      result = JobResult.of(cause);
    }
  }

  private JobResult whole() {
    return new JobResult(result.failure(), result.lastWords(), outputAbandoned);
  }

  void finish() {
    deadline.cancel();
    if (restarter != null) {
      restarter.stop();
    }
    head.ended(this);
    JobResult whole = whole();
    if (attempt != null && mayRestart()) {
      attempt.inspector().ended(whole);
    }
    head.config().events().ended(id, whole);
    done.accept(whole);
  }
}
