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

/**
 * A submitted job and all the jobs that it spawns. They fail together, and have one result.
 *
 * <ol>
 *   <li>The family exists from the submission on. Until {@link #launch} it has no member, and a
 *       cancel or {@link #refuse} ends it at once.
 *   <li>{@link #spawn} adds a member. The rank that asked is answered when all the new ranks run.
 *   <li>A fatal failure of one member stops all the others.
 *   <li>When the last member has ended, {@code done} gets the result, exactly once.
 * </ol>
 *
 * <p>The first member to fail, or the first cause from outside, decides the result.
 *
 * <p>Caveat: a spawned job that cannot start does not fail the family. Its parent rank gets an
 * error instead. Nor does one whose end was asked for: see {@link SpawnedJob}.
 */
public final class JobFamily {
  private static final Duration STACK_LIMIT = Duration.ofSeconds(5);

  /** A spawn whose caller has not been answered yet. */
  private record PendingSpawn(Proc parent, Consumer<HeadRequest.Reply> answer) {}

  private final int id;
  private final JobSpec spec;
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
  private JobResult result = new JobResult(Optional.empty(), List.of(), false);
  private boolean outputAbandoned;

  /**
   * The job whose failure is the family's: 0 while there is none, and -1 for a cause from outside.
   */
  private int failedJob;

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
    if (!launched) {
      refuse(cause);
      return;
    }
    recordFailure(-1, cause);
    ending = true;
    List.copyOf(members.values()).forEach(run -> run.end(cause, signal, true));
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
    if (!launched || ending) {
      cancel(cause, Signal.TERM);
      return;
    }
    recordFailure(-1, cause);
    Countdown diagnosed = new Countdown(members.size(), () -> cancel(cause, Signal.TERM));
    List.copyOf(members.values()).forEach(run -> run.diagnose(STACK_LIMIT, diagnosed::tick));
  }

  void launch(Message.Launch launch) {
    launched = true;
    accept();
    startClock();
    add(launch, observer);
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
    recordFailure(-1, cause);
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
    if (run.id() != id) {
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
      Failure cause = run.id() == id ? failure : new Failure.OfSpawned(run.id(), failure);
      result = new JobResult(Optional.of(cause), own.lastWords(), false);
    }
    outputAbandoned |= own.outputAbandoned();
    if (members.isEmpty()) {
      finish();
    }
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
      result = JobResult.of(cause);
    }
  }

  private void finish() {
    deadline.cancel();
    head.ended(this);
    JobResult whole = new JobResult(result.failure(), result.lastWords(), outputAbandoned);
    head.config().events().ended(id, whole);
    done.accept(whole);
  }
}
