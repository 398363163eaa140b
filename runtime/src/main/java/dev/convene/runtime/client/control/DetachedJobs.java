package dev.convene.runtime.client.control;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.os.Threads;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * A pool's detached jobs: those that have not ended, and the results of the last ones that have.
 * Any thread may use it.
 */
@SuppressWarnings("UndefinedEquals") // A CompletableFuture equals only itself.
final class DetachedJobs {
  static final int MAX_KEPT = 65_536;
  private static final int MAX_MESSAGE = 200;
  private static final JobResult PASSED = new JobResult(Optional.empty(), List.of(), false);

  private final Set<CompletableFuture<?>> unfinished = ConcurrentHashMap.newKeySet();

  // These two are guarded by this object.

  /** Who waits for each job that has not ended. */
  private final Map<Integer, Set<CompletableFuture<JobResult>>> waits = new HashMap<>();

  private final SequencedMap<Integer, JobResult> results = new LinkedHashMap<>();

  /**
   * Starts a job. The result completes when the job has ended and its files are written. The job
   * can be waited for by the time that {@code accepted} is given its number.
   */
  CompletableFuture<JobResult> run(
      ControlRequest.Detach request,
      PoolBackend backend,
      Consumer<String> notices,
      IntConsumer accepted) {
    CompletableFuture<JobResult> end = new CompletableFuture<>();
    unfinished.add(end);
    IntConsumer register =
        id -> {
          started(id);
          Threads.unawaited(end.thenAccept(result -> ended(id, result)));
          accepted.accept(id);
        };
    Threads.unawaited(
        new DetachedJob(request, notices, register)
            .runIn(backend)
            .thenAccept(
                result -> {
                  end.complete(result);
                  unfinished.remove(end);
                }));
    return end;
  }

  Collection<CompletableFuture<?>> unfinished() {
    return unfinished;
  }

  /** The job's status and its reason in brief. Cancel the future to stop waiting. */
  synchronized CompletableFuture<JobResult> await(int id) {
    Set<CompletableFuture<JobResult>> others = waits.get(id);
    if (others != null) {
      CompletableFuture<JobResult> wait = new CompletableFuture<>();
      others.add(wait);
      Threads.unawaited(wait.whenComplete((_, _) -> others.remove(wait)));
      return wait;
    }
    JobResult result = results.get(id);
    if (result != null) {
      return CompletableFuture.completedFuture(result);
    }
    String forgotten =
        results.size() < MAX_KEPT ? "" : " among those that run and the last " + MAX_KEPT;
    return CompletableFuture.failedFuture(
        new JobException("the pool has no detached job of that number" + forgotten));
  }

  synchronized void started(int id) {
    waits.put(id, ConcurrentHashMap.newKeySet());
  }

  void ended(int id, JobResult whole) {
    JobResult result = whole.failure().map(DetachedJobs::brief).orElse(PASSED);
    Set<CompletableFuture<JobResult>> waiting;
    synchronized (this) {
      results.putLast(id, result);
      if (results.size() > MAX_KEPT) {
        results.pollFirstEntry();
      }
      waiting = waits.remove(id);
    }
    if (waiting != null) {
      waiting.forEach(wait -> wait.complete(result));
    }
  }

  private static JobResult brief(Failure failure) {
    String line = failure.message().lines().findFirst().orElse("");
    String cut = line.length() > MAX_MESSAGE ? line.substring(0, MAX_MESSAGE) + "..." : line;
    return JobResult.of(new Failure.Unable(failure.status(), cut));
  }
}
