package dev.convene.runtime.client.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.OutputWriter;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the jobs of a batch through one pool.
 *
 * <p>A line goes through these steps:
 *
 * <ol>
 *   <li>The reader thread reads it. On a resume, a job that the log shows as passed is skipped.
 *       Otherwise the thread parses the line, and waits for a read-ahead permit.
 *   <li>The event thread, which is the caller of {@link #run}, submits the job. The pool decides
 *       when it has slots.
 *   <li>When the job has ended, its {@link Console} finishes its output and reports any failure.
 *   <li>The attempt is added to the log. In an allocation, one that has passed waits a moment
 *       first, and is dropped if the scheduler has signalled: a rank may have got the signal first.
 *   <li>If the job has failed and has retries left, the pool may now restart it. Otherwise the
 *       {@link Listener} is told, and the permit is returned.
 * </ol>
 *
 * <p>Invariants: jobs are first submitted in the order of their lines. A job keeps its permit
 * through its retries, so the pool never has more jobs than there are permits. No attempt is logged
 * before its output is written. Only the event thread uses the listener and changes {@code
 * stopCause}; other threads post events. It never waits for a file, so a signal always works.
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

  /** Its status is EX_TEMPFAIL, which asks for another try. */
  private static final Failure WORK_REMAINS =
      new Failure.Unable(75, "the allocation is near its end, and work remains");

  /** A pool accepts only a few more jobs than this at a time. */
  private static final int MAX_SUBMITTED = 60_000;

  /**
   * The options of the batch as a whole.
   *
   * @param outputDirectory where each job's stdout and stderr are kept, in place of being shown
   * @param resume whether to skip the jobs that the log shows as passed
   * @param stallAfter how long a write to the log may take before the user is told
   * @param inAllocation whether a scheduler may signal the ranks, which may then exit with 0
   * @param lastStart the time after which no job is started
   */
  public record Config(
      int retries,
      Optional<String> outputDirectory,
      Optional<BatchLog> log,
      boolean resume,
      Duration stallAfter,
      boolean inAllocation,
      Optional<Instant> lastStart) {}

  /** What one line asks for. */
  public record Submission(JobSpec spec, OutputStyle style) {}

  /** Turns a line into a job. It is called on the reader thread. */
  public interface Parser {
    Submission parse(TextFile.Line line) throws JobException;
  }

  /** Hears the final result of each line. */
  public interface Listener {
    void passed();

    void skipped();

    void failed(int line, String description);

    /** A line could not be read or parsed. */
    void refused(String error);

    /** Called after each event, and five times a second while there is none. */
    void tick();
  }

  /** A job that has passed, as far as is known at this time. */
  private record Unconfirmed(Attempt attempt, JobResult result, long nanos) {}

  private static final class Permits extends Semaphore {
    Permits() {
      super(0);
    }

    /** It does not wait, so the count may fall below zero. */
    void takeBack() {
      reducePermits(1);
    }
  }

  private final Config config;
  private final PoolBackend pool;
  private final StandardStreams standardStreams;
  private final Listener listener;
  private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
  private final Permits readAhead = new Permits();
  private final OutputWriter logWriter = new OutputWriter();

  /** Fails at the first {@link #cancel}, and so ends the event thread's wait for a silent pool. */
  private final CompletableFuture<?> cancelled = new CompletableFuture<>();

  /** The skipped and refused lines that the listener has not heard of yet. */
  private final Semaphore unheard = new Semaphore(1000);

  private final Set<Attempt> running = ConcurrentHashMap.newKeySet();
  private final Queue<Unconfirmed> unconfirmed = new ArrayDeque<>();

  /** How often each line's words have occurred. It belongs to the reader thread. */
  private final Map<String, Integer> occurrences = new HashMap<>();

  private @Nullable Failure stopCause;
  private boolean allRead;
  private boolean late;
  private boolean workRemains;

  public BatchScheduler(
      Config config, PoolBackend pool, StandardStreams standardStreams, Listener listener) {
    this.config = config;
    this.pool = pool;
    this.standardStreams = standardStreams;
    this.listener = listener;
    config
        .log()
        .ifPresent(
            log ->
                logWriter.watch(
                    RawText.quoted(log.name()), config.stallAfter(), standardStreams::notice));
  }

  /** Creates the output directory before the batch starts, so that not every job fails for it. */
  public static void makeOutputDirectory(String name) throws JobException {
    try {
      if (!Files.isWritable(Files.createDirectories(Path.of(name)))) {
        throw new AccessDeniedException(name);
      }
    } catch (IOException | InvalidPathException e) {
      throw new JobException("cannot keep output in " + RawText.quoted(name) + ": " + reason(e));
    }
  }

  /** Why a file operation failed. For some failures, the JDK's message is only the file's name. */
  static String reason(Exception e) {
    return switch (e) {
      case NoSuchFileException _ -> "its folder does not exist";
      case FileAlreadyExistsException _ -> "it is not a folder";
      case AccessDeniedException _ -> "permission denied";
      case FileSystemException other -> String.valueOf(other.getReason()).toLowerCase(Locale.ROOT);
      default -> String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT);
    };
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
  public Optional<Failure> run(LineReader lines, Parser parser) throws InterruptedException {
    Runnable unwatch =
        Threads.PROCESS.watch(death -> cancel(new Crash(death).failure(), Signal.TERM));
    Threads.PROCESS.start("batch", () -> readAll(lines, parser));
    while (!running.isEmpty() || (!allRead && stopCause == null && !workRemains)) {
      Runnable event = events.poll(TICK_MILLIS, TimeUnit.MILLISECONDS);
      if (event != null) {
        event.run();
      }
      withdrawIfLate();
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
    return Optional.ofNullable(stopCause == null && workRemains ? WORK_REMAINS : stopCause);
  }

  private void readAll(LineReader lines, Parser parser) {
    try {
      // Enough jobs to keep the slots busy, and to find small ones that fill a gap.
      int slots = PoolBackend.await(pool.status()).slots();
      readAhead.release(Math.min(2 * slots + 32, MAX_SUBMITTED));
      while (readOne(lines, parser)) {}
      events.add(() -> allRead = true);
    } catch (JobException e) {
      cancel(e.failure(), Signal.TERM);
    } catch (UncheckedIOException e) {
      cancel(new Failure.Unable("cannot read stdin: " + e.getMessage()), Signal.TERM);
    }
  }

  /** Returns false at the end of the input. */
  private boolean readOne(LineReader lines, Parser parser) {
    try {
      TextFile.Line line = lines.next();
      if (line == null) {
        return false;
      }
      // Only the log and the file names need the count. Without it, endless input takes no memory.
      boolean counted = config.log().isPresent() || config.outputDirectory().isPresent();
      BatchJob job =
          new BatchJob(
              line, counted ? occurrences.merge(BatchJob.join(line.words()), 1, Integer::sum) : 1);
      if (config.resume() && config.log().orElseThrow().hasPassed(job)) {
        tell(listener::skipped);
      } else {
        Submission submission = withRetries(parser.parse(line));
        readAhead.acquireUninterruptibly();
        events.add(() -> start(job, submission, null));
      }
    } catch (JobException badLine) {
      String error = badLine.failure().message();
      unheard.acquireUninterruptibly();
      standardStreams.say(List.of(error), unheard::release);
      tell(() -> listener.refused(error));
    }
    return true;
  }

  /** Posts an event of the reader thread, which waits if it is far ahead. */
  private void tell(Runnable event) {
    unheard.acquireUninterruptibly();
    events.add(
        () -> {
          unheard.release();
          event.run();
        });
  }

  /** A line's own {@code --max-restarts} stands. */
  private Submission withRetries(Submission asked) {
    return config.retries() == 0 || Supervision.of(asked.spec()).restarts().max() > 0
        ? asked
        : new Submission(
            Supervision.with(asked.spec(), Restarts.retries(config.retries())), asked.style());
  }

  private void start(BatchJob job, Submission submission, @Nullable Attempt earlier) {
    withdrawIfLate();
    workRemains |= late;
    if (stopCause == null && !late) {
      var attempt =
          new Attempt(job, submission, earlier, config.outputDirectory(), standardStreams);
      var _ = attempt.start(pool, earlier).thenAccept(result -> onResult(attempt, result));
      running.add(attempt);
    } else if (earlier != null) {
      earlier.cancel(stopCause == null ? WORK_REMAINS : stopCause, Signal.TERM);
    }
  }

  /** At the last time for a start, takes back the jobs that wait for slots. */
  private void withdrawIfLate() {
    if (!late && config.lastStart().filter(Instant.now()::isAfter).isPresent()) {
      late = true;
      // The last goes first, so that no job takes the turn of an earlier one.
      running.stream()
          .filter(Attempt::waitsForSlots)
          .sorted(Comparator.comparingInt(attempt -> -attempt.job.line().number()))
          .forEach(attempt -> attempt.cancel(WORK_REMAINS, Signal.TERM));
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
    boolean withdrawn = failure.equals(WORK_REMAINS);
    workRemains |= withdrawn;
    if (Console.isClosedOutput(failure)) {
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
    var _ = attempt.finishOutput(result).thenAccept(last -> events.add(() -> then.accept(last)));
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
      readAhead.release();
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
        readAhead.takeBack();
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
      readAhead.release();
    } else if (attempt.awaitsRestart()) {
      start(attempt.job, attempt.submission, attempt);
    } else {
      listener.failed(attempt.job.line().number(), attempt.describe(failure));
      readAhead.release();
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
