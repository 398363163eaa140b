package dev.convene.runtime.client.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.OutputWriter;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the jobs of a batch through one pool.
 *
 * <p>A job goes through these steps:
 *
 * <ol>
 *   <li>The {@link BatchReader}'s thread parses it, and waits for a read-ahead permit.
 *   <li>The event thread, which is the caller of {@link #run}, submits the job. The pool decides
 *       when it has slots.
 *   <li>When the job has ended, its {@link Console} finishes its output and reports any failure.
 *   <li>The attempt is added to the log. In an allocation, one that has passed waits a moment
 *       first, and is dropped if the scheduler has signalled: a rank may have got the signal first.
 *   <li>If the job has failed and has retries left, the pool may now restart it. Otherwise the
 *       {@link BatchListener} is told, and the permit is returned.
 * </ol>
 *
 * <p>Invariants: jobs are first submitted in {@link BatchJob#ORDER}. A job keeps its permit through
 * its retries, so the pool never has more jobs than there are permits. No attempt is logged before
 * its output is written. Only the event thread uses the listener and changes {@code stopCause};
 * other threads post events. It never waits for a file, so a signal always works.
 *
 * <p>Caveats: after {@link #cancel}, a job that fails is neither logged nor counted, since the
 * batch may have caused its failure; a resume runs it again. A job that ends because the pool is
 * lost or told to end, or stdout is closed cancels the whole batch. The reader thread may stay
 * blocked on its input after {@link #run} has returned.
 */
public final class BatchScheduler {
  private static final long TICK_MILLIS = 200;

  /** How long a rank's exit may be ahead of the news that a scheduler has signalled it. */
  private static final long SIGNAL_DELAY_NANOS = 300_000_000;

  /** A job that has passed, as far as is known at this time. */
  private record Unconfirmed(Attempt attempt, JobResult result, long nanos) {}

  private final BatchConfig config;
  private final PoolBackend pool;
  private final StandardStreams standardStreams;
  private final BatchListener listener;
  private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
  private final BatchReader reader;
  private final StartLimits limits;
  private final OutputWriter logWriter = new OutputWriter();

  /** Fails at the first {@link #cancel}, and so ends the event thread's wait for a silent pool. */
  private final CompletableFuture<?> cancelled = new CompletableFuture<>();

  private final Set<Attempt> running = ConcurrentHashMap.newKeySet();
  private final Queue<Unconfirmed> unconfirmed = new ArrayDeque<>();

  private @Nullable Failure stopCause;
  private boolean allRead;

  public BatchScheduler(
      BatchConfig config,
      PoolBackend pool,
      StandardStreams standardStreams,
      BatchListener listener) {
    this.config = config;
    this.pool = pool;
    this.standardStreams = standardStreams;
    this.listener = listener;
    reader = new BatchReader(config, standardStreams, events::add, new ReaderEvents());
    limits = new StartLimits(config);
    config
        .log()
        .ifPresent(
            log ->
                logWriter.watch(
                    RawText.quoted(log.name()), config.stallAfter(), standardStreams::notice));
  }

  /** Starts no more jobs, and ends those that run. Any thread may call it. */
  public void cancel(Failure cause, Signal signal) {
    cancelled.completeExceptionally(new JobException(cause));
    events.add(
        () -> {
          stopCause = stopCause == null ? cause : stopCause;
          logWriter.stopWaiting(Duration.ZERO);
          running.forEach(attempt -> attempt.cancel(cause, signal));
        });
  }

  /** Passes a signal on to the ranks that run. Any thread may call it. */
  public void signal(Signal signal) {
    running.forEach(attempt -> attempt.signal(signal));
  }

  /** Runs the batch until no job is left. Returns why it stopped early, if it did. */
  public Optional<Failure> run(BatchJobs jobs, Submission.Parser parser)
      throws InterruptedException {
    Runnable unwatch = Threads.PROCESS.watch(this::threadDied);
    Threads.PROCESS.start("batch", () -> readAll(jobs, parser));
    while (!running.isEmpty() || (!allRead && stopCause == null && limits.stopCause().isEmpty())) {
      Runnable event = events.poll(TICK_MILLIS, TimeUnit.MILLISECONDS);
      if (event != null) {
        event.run();
      } else if (running.isEmpty()) {
        limits.inputRemains();
      }
      withdrawAtLimit();
      confirm();
      listener.tick();
    }
    unwatch.run();
    logWriter
        .abandonedAt()
        .ifPresent(
            log ->
                standardStreams.notice(
                    "stopped waiting for the log " + log + ", which lacks the last jobs"));
    return Optional.ofNullable(stopCause).or(limits::stopCause);
  }

  private void threadDied(Threads.Death death) {
    cancel(new Crash(death).failure(), Signal.TERM);
    Threads.afterDeath(() -> events.add(running::clear));
  }

  private void readAll(BatchJobs jobs, Submission.Parser parser) {
    try {
      reader.readAll(pool, jobs, parser);
    } catch (JobException e) {
      cancel(e.failure(), Signal.TERM);
    }
  }

  private final class ReaderEvents implements BatchReader.Sink {
    @Override
    public void ready(BatchJob job, Submission submission) {
      start(job, submission, null);
    }

    @Override
    public void skipped() {
      listener.skipped();
    }

    @Override
    public void refused(String error) {
      limits.inputRemains();
      limits.countFailure();
      listener.refused(error);
    }

    @Override
    public void ended() {
      allRead = true;
    }
  }

  private void start(BatchJob job, Submission submission, @Nullable Attempt earlier) {
    withdrawAtLimit();
    Failure obstacle = stopCause == null ? limits.reached().orElse(null) : stopCause;
    if (obstacle == null) {
      var attempt =
          new Attempt(job, submission, earlier, config.outputDirectory(), standardStreams);
      Threads.unawaited(
          attempt.start(pool, earlier).thenAccept(result -> onResult(attempt, result)));
      running.add(attempt);
    } else {
      limits.leftOut();
      if (earlier != null) {
        earlier.cancel(obstacle, Signal.TERM);
      }
    }
  }

  /** When no more jobs may start, takes back those that wait for slots. */
  private void withdrawAtLimit() {
    if (limits.check()) {
      // The last goes first, so that no job takes the turn of an earlier one.
      running.stream()
          .filter(Attempt::waitsForSlots)
          .sorted(Comparator.comparing(attempt -> attempt.job, BatchJob.ORDER.reversed()))
          .forEach(attempt -> attempt.cancel(limits.reached().orElseThrow(), Signal.TERM));
    }
  }

  /** Runs on the pool's thread. */
  private void onResult(Attempt attempt, JobResult result) {
    if (result.failure().isPresent()) {
      events.add(() -> onFailure(attempt, result));
    } else {
      finishOutput(attempt, result, last -> onFinished(attempt, last));
    }
  }

  /** A job has failed. First finds out whether the cause ends the whole batch. */
  private void onFailure(Attempt attempt, JobResult result) {
    Failure failure = result.failure().orElseThrow();
    boolean withdrawn = limits.reached().equals(result.failure());
    if (withdrawn) {
      limits.leftOut();
    } else if (Console.isClosedOutput(failure)) {
      cancelNow(failure);
    } else if (failure.status() == Failure.CANNOT || failure instanceof Failure.Cancelled) {
      checkPool();
    }
    if (stopCause == null && !withdrawn) {
      finishOutput(attempt, result, last -> onFinished(attempt, last));
    } else {
      // A result with no failure closes the files and reports nothing.
      JobResult silent = new JobResult(Optional.empty(), List.of(), false);
      finishOutput(attempt, silent, _ -> running.remove(attempt));
    }
  }

  /** Stops the batch if the pool is lost, or has been told to end. */
  private void checkPool() {
    try {
      if (stopCause == null) {
        PoolBackend.await(CompletableFuture.anyOf(pool.status(), cancelled));
      }
    } catch (JobException e) {
      if (e.failure() instanceof Failure.Cancelled) {
        // The jobs have had their signal. A cancel would start their grace period.
        stopCause = e.failure();
      } else {
        cancelNow(e.failure());
      }
    }
  }

  /** Finishes the output, and then runs {@code then} as an event with the final result. */
  private void finishOutput(Attempt attempt, JobResult result, Consumer<JobResult> then) {
    Threads.unawaited(
        attempt.finishOutput(result).thenAccept(last -> events.add(() -> then.accept(last))));
  }

  /** An attempt has ended, and its output is written. */
  private void onFinished(Attempt attempt, JobResult result) {
    Failure failure = result.failure().orElse(null);
    if (failure != null && Console.isClosedOutput(failure)) {
      running.remove(attempt);
      cancelNow(failure);
    } else if (config.log().isEmpty()) {
      onLogged(attempt, result);
    } else if (failure == null && config.inAllocation()) {
      // The job lends its permit meanwhile, so that the wait does not slow the batch.
      reader.givePermit();
      unconfirmed.add(new Unconfirmed(attempt, result, System.nanoTime()));
    } else {
      log(attempt, result);
    }
  }

  /** Logs the jobs that passed long enough ago, unless the allocation has been told to end. */
  private void confirm() {
    long now = System.nanoTime();
    if (!unconfirmed.isEmpty() && now - unconfirmed.element().nanos() > 2 * SIGNAL_DELAY_NANOS) {
      checkPool();
      while (!unconfirmed.isEmpty() && now - unconfirmed.element().nanos() > SIGNAL_DELAY_NANOS) {
        Unconfirmed next = unconfirmed.remove();
        reader.takePermitBack();
        if (stopCause == null && !cancelled.isDone()) {
          log(next.attempt(), next.result());
        } else {
          running.remove(next.attempt());
        }
      }
    }
  }

  private void log(Attempt attempt, JobResult result) {
    BatchLog.Entry entry = attempt.entry(result);
    logWriter.write(
        nothing -> config.log().orElseThrow().add(entry),
        out -> {},
        new OutputWriter.Completion(
            cause -> events.add(() -> cancelNow(cause)),
            () -> events.add(() -> onLogged(attempt, result))));
  }

  private void onLogged(Attempt attempt, JobResult result) {
    running.remove(attempt);
    Failure failure = result.failure().orElse(null);
    if (failure == null) {
      listener.passed();
      reader.givePermit();
    } else if (attempt.awaitsRestart()) {
      start(attempt.job, attempt.submission, attempt);
    } else {
      limits.countFailure();
      listener.failed(attempt.job, attempt.describe(failure));
      reader.givePermit();
    }
  }

  /** Cancels from the event thread, so that no event that is already queued submits a job. */
  private void cancelNow(Failure cause) {
    if (stopCause == null) {
      stopCause = cause;
      cancel(cause, Signal.TERM);
    }
  }
}
