package dev.convene.runtime.client.control;

import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** A pool that records what it is asked, and whose jobs the test plays. */
final class FakeBackend implements PoolBackend {
  static final PoolStatus STATUS =
      new PoolStatus(List.of(new PoolStatus.HostStatus("a", 4, 1, false)), List.of());

  final BlockingQueue<FakeJob> jobs = new LinkedBlockingQueue<>();
  final BlockingQueue<String> calls = new LinkedBlockingQueue<>();

  /** A job that ends when it is cancelled. {@code spec} is null if the job is only followed. */
  final class FakeJob implements Job {
    final JobSpec spec;
    final JobObserver observer;
    final CompletableFuture<JobResult> result = new CompletableFuture<>();

    FakeJob(JobSpec spec, JobObserver observer) {
      this.spec = spec;
      this.observer = observer;
      jobs.add(this);
    }

    @Override
    public CompletableFuture<JobResult> result() {
      return result;
    }

    @Override
    public void cancel(Failure cause, Signal signal) {
      calls.add("cancel " + signal);
      result.complete(JobResult.of(cause));
    }

    @Override
    public void signal(Signal signal) {
      calls.add("signal " + signal);
    }
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    return new FakeJob(spec, observer);
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    calls.add("follow " + job);
    return new FakeJob(null, observer);
  }

  @Override
  public CompletableFuture<PoolSnapshot> snapshot() {
    return CompletableFuture.completedFuture(
        new PoolSnapshot(
            List.of(new PoolSnapshot.HostRow("a", 4, 1, PoolSnapshot.HostState.UP)),
            List.of(),
            Map.of()));
  }

  @Override
  public CompletableFuture<Growth> grow(List<HostEntry> hosts) {
    throw new UnsupportedOperationException();
  }

  @Override
  public CompletableFuture<List<String>> drain(List<String> hosts) {
    throw new UnsupportedOperationException();
  }

  /** Only job 1 exists. The answer names the request as its one problem. */
  @Override
  public CompletableFuture<Inspection> inspect(int job, InspectRequest request) {
    return job == 1
        ? CompletableFuture.completedFuture(
            new Inspection(List.of(), Map.of(), List.of(request.toString())))
        : CompletableFuture.failedFuture(new JobException("there is no job " + job));
  }

  @Override
  public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
    calls.add("kill " + job + " " + signal + " " + ranks.map(set -> set.contains(3)));
    return CompletableFuture.completedFuture(Inspection.EMPTY);
  }

  @Override
  public void suspend(Runnable stop) {
    throw new AssertionError("a client suspends only itself");
  }

  @Override
  public void close() {
    throw new AssertionError("a client does not close the pool");
  }
}
