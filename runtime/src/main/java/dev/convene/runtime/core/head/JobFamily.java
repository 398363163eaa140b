package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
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
 * A job that was submitted, from its wait for slots on, and all the jobs that it spawns. They stand
 * and fall together, and have one result.
 */
public final class JobFamily implements RunningJob.Owner {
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
  private final Set<Integer> failedSpawns = new HashSet<>();
  private Clock.Timer deadline = Clock.Timer.NONE;
  private JobResult result = new JobResult(Optional.empty(), List.of(), false);

  /** The member whose failure is the family's, once there is one. */
  private int failedJob;

  private final long submitted;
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
    members
        .values()
        .forEach(run -> run.forward(signal, RankSet.upTo(run.launch().placement().size())));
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

  Collection<RunningJob> members() {
    return members.values();
  }

  Stream<PoolStatus.JobStatus> status() {
    Duration age = Duration.ofMillis((head.clock().micros() - submitted) / 1000);
    return launched
        ? members.values().stream().map(run -> run.status(id))
        : Stream.of(
            new PoolStatus.JobStatus(
                id, id, PoolStatus.State.WAITING, spec.apps().getFirst().command(), 0, 0, age));
  }

  void accept() {
    if (!accepted) {
      accepted = true;
      observer.accepted(id);
    }
  }

  /** Starts the time limit, which counts the start of a pool's hosts but no wait for its slots. */
  void startClock() {
    spec.patience()
        .timeout()
        .filter(limit -> deadline.equals(Clock.Timer.NONE))
        .ifPresent(
            limit ->
                deadline = head.clock().after(limit, () -> timeOut(new Failure.TimedOut(limit))));
  }

  private void timeOut(Failure cause) {
    if (!launched || ending) {
      cancel(cause, Signal.TERM);
      return;
    }
    recordFailure(-1, cause);
    int[] left = {members.size()};
    for (RunningJob run : List.copyOf(members.values())) {
      run.diagnose(
          STACK_LIMIT,
          () -> {
            if (--left[0] == 0) {
              cancel(cause, Signal.TERM);
            }
          });
    }
  }

  void launch(Message.Launch launch) {
    launched = true;
    accept();
    startClock();
    add(launch, observer);
  }

  void spawn(Message.Launch launch, Consumer<HeadRequest.Reply> answer) {
    pendingSpawns.put(launch.job(), new PendingSpawn(launch.parent().orElseThrow().proc(), answer));
    add(launch, observer.spawned(launch.job()));
  }

  /** Ends a family that has not been launched. */
  void refuse(Failure cause) {
    launched = true;
    recordFailure(-1, cause);
    finish();
  }

  @Override
  public void started(RunningJob run) {
    PendingSpawn spawn = failedSpawns.contains(run.id()) ? null : pendingSpawns.remove(run.id());
    if (spawn != null) {
      spawn
          .answer()
          .accept(
              new HeadRequest.Reply(
                  Status.SUCCESS,
                  List.of(new Published(spawn.parent(), run.launch().name(), new Value.None()))));
    }
  }

  @Override
  public void failed(RunningJob run, Failure failure, boolean fatal) {
    if (pendingSpawns.containsKey(run.id()) && failure instanceof Failure.Unable) {
      failedSpawns.add(run.id());
    } else if (!failedSpawns.contains(run.id())) {
      recordFailure(run.id(), failure);
      if (fatal && !ending) {
        ending = true;
        List.copyOf(members.values()).stream()
            .filter(other -> other.id() != run.id())
            .forEach(other -> other.end(failure, Signal.TERM, false));
      }
    }
  }

  @Override
  public void exited(RunningJob run, RankSet ranks) {
    head.exited(run, ranks);
  }

  @Override
  public void ranksEnded(RunningJob run) {
    head.ranksEnded(run);
  }

  @Override
  public void ended(RunningJob run, JobResult own) {
    members.remove(run.id());
    head.ended(run);
    PendingSpawn spawn = pendingSpawns.remove(run.id());
    if (failedSpawns.remove(run.id())) {
      refuseSpawn(requireNonNull(spawn).parent(), own.failure().orElseThrow(), spawn.answer());
    } else if (own.failure().isPresent() && (failedJob == 0 || failedJob == run.id())) {
      failedJob = run.id();
      Failure failure = own.failure().get();
      result =
          new JobResult(
              Optional.of(run.id() == id ? failure : new Failure.OfSpawned(run.id(), failure)),
              own.lastWords(),
              result.outputAbandoned());
    }
    result =
        new JobResult(
            result.failure(),
            result.lastWords(),
            result.outputAbandoned() || own.outputAbandoned());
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

  private void add(Message.Launch launch, JobObserver watcher) {
    RunningJob run = new RunningJob(launch, head.clock(), head::send, watcher, this);
    members.put(run.id(), run);
    head.launched(this, run);
    run.start();
  }

  /** The first to be blamed stays so. A cause from outside has no job, and is known whole. */
  private void recordFailure(int job, Failure cause) {
    if (failedJob == 0) {
      failedJob = job;
      result = JobResult.of(cause);
    }
  }

  private void finish() {
    deadline.cancel();
    head.ended(this);
    done.accept(result);
  }
}
