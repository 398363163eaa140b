package dev.convene.runtime.client.batch;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * The reader thread of a batch. It skips the jobs that have passed before, parses the others, and
 * gives each to the event thread when it has a permit. So only a few jobs exist at a time.
 */
final class BatchReader {
  /** A pool accepts only a few more jobs than this at a time. */
  private static final int MAX_SUBMITTED = 60_000;

  /** What the reader finds. All calls are events. */
  interface Sink {
    void ready(BatchJob job, Submission submission);

    void skipped();

    void refused(String error);

    void ended();
  }

  private static final class Permits extends Semaphore {
    Permits() {
      super(0);
    }

    void takeBack() {
      reducePermits(1);
    }
  }

  private final BatchConfig config;
  private final StandardStreams standardStreams;
  private final Executor events;
  private final Sink sink;
  private final Permits readAhead = new Permits();

  /** The skipped and refused jobs that the sink has not heard of yet. */
  private final Semaphore unheard = new Semaphore(1000);

  BatchReader(BatchConfig config, StandardStreams standardStreams, Executor events, Sink sink) {
    this.config = config;
    this.standardStreams = standardStreams;
    this.events = events;
    this.sink = sink;
  }

  /** Lets one more job be read. */
  void givePermit() {
    readAhead.release();
  }

  /** It does not wait, so the count of permits may fall below zero. */
  void takePermitBack() {
    readAhead.takeBack();
  }

  /** Throws if the pool does not come up, or the input cannot be read. */
  void readAll(PoolBackend pool, BatchJobs jobs, Submission.Parser parser) throws JobException {
    // Enough jobs to keep the slots busy, and to find small ones that fill a gap.
    int slots = PoolBackend.await(pool.status()).slots();
    readAhead.release(Math.min(2 * slots + 32, MAX_SUBMITTED));
    try {
      while (readOne(jobs, parser)) {}
    } catch (UncheckedIOException e) {
      throw new JobException(new Failure.Unable("cannot read stdin: " + e.getMessage()));
    }
    events.execute(sink::ended);
  }

  /** Returns false at the end of the input. */
  private boolean readOne(BatchJobs jobs, Submission.Parser parser) {
    try {
      BatchJob job = jobs.next();
      if (job == null) {
        return false;
      } else if (config.resume() && config.log().orElseThrow().hasPassed(job)) {
        tell(sink::skipped);
      } else {
        Submission asked = parser.parse(job);
        Submission submission = new Submission(inBatch(asked.spec(), job), asked.style());
        readAhead.acquireUninterruptibly();
        events.execute(() -> sink.ready(job, submission));
      }
    } catch (JobException badLine) {
      String error = badLine.failure().message();
      unheard.acquireUninterruptibly();
      standardStreams.say(List.of(error), unheard::release);
      tell(() -> sink.refused(error));
    }
    return true;
  }

  /** Posts an event, and waits if the event thread is far behind. */
  private void tell(Runnable event) {
    unheard.acquireUninterruptibly();
    events.execute(
        () -> {
          unheard.release();
          event.run();
        });
  }

  /** The job with its line's number and the batch's retries. Its own restarts stand. */
  private JobSpec inBatch(JobSpec asked, BatchJob job) {
    JobSpec spec = JobOptions.of(asked).batchLine(job.line().number()).applyTo(asked);
    return config.retries() == 0 || Supervision.of(spec).restarts().max() > 0
        ? spec
        : Supervision.with(spec, Restarts.retries(config.retries()));
  }
}
