package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.pool.Pool;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a batch. One thread reads and parses jobs, a little ahead of the pool's slots; all else
 * happens on the thread that calls {@link #run}, as events.
 */
final class BatchScheduler {
  private static final long REDRAW_NANOS = 200_000_000;

  /** A pool takes little more than this many jobs at a time. */
  private static final int MAX_SUBMITTED = 60_000;

  /** What the user asked of the batch as a whole. */
  record Terms(
      CommandLine options,
      int retries,
      Optional<String> folder,
      Optional<BatchLog> log,
      boolean resumes) {}

  private final Terms terms;
  private final Pool pool;
  private final StandardStreams standardStreams;
  private final BatchProgress tally;
  private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(0);
  private final Set<Attempt> running = ConcurrentHashMap.newKeySet();
  private @Nullable Failure halted;
  private boolean fed;

  BatchScheduler(Terms terms, Pool pool, StandardStreams standardStreams, BatchProgress tally) {
    this.terms = terms;
    this.pool = pool;
    this.standardStreams = standardStreams;
    this.tally = tally;
  }

  /** A line as a job: with the batch's own options before its words, and with no stdin. */
  static ParsedJob parse(CommandLine options, TextFile.Line line, Consumer<String> warn)
      throws JobException {
    try {
      ParsedJob request = ParsedJob.of(options.forJob(line.words()), warn);
      return new ParsedJob(
          request.spec().streams(request.spec().streams().stdin(Stdin.NONE)),
          request.cluster(),
          request.style());
    } catch (JobException e) {
      throw line.error(e.failure().message());
    }
  }

  /** Starts no more jobs, and ends those that run. Any thread may call it. */
  void halt(Failure cause, Signal signal) {
    events.add(
        () -> {
          halted = halted == null ? cause : halted;
          running.forEach(attempt -> attempt.job.cancel(cause, signal));
        });
  }

  /** Passes a signal on to the ranks that run. Any thread may call it. */
  void signal(Signal signal) {
    running.forEach(attempt -> attempt.job.signal(signal));
  }

  /** Returns why the batch stopped short, if it did. */
  Optional<Failure> run(Tasks tasks) throws InterruptedException {
    Thread.ofPlatform().name("convene-batch").daemon().start(() -> feed(tasks));
    long drawn = 0;
    while (!running.isEmpty() || !(fed || halted != null)) {
      Runnable event = events.poll(REDRAW_NANOS, TimeUnit.NANOSECONDS);
      if (event != null) {
        event.run();
      }
      if (standardStreams.hasStatusLine() && System.nanoTime() - drawn > REDRAW_NANOS) {
        drawn = System.nanoTime();
        standardStreams.status(tally.progress());
      }
    }
    if (standardStreams.hasStatusLine()) {
      standardStreams.status("");
    }
    return Optional.ofNullable(halted);
  }

  private void feed(Tasks tasks) {
    try {
      // Enough to keep the slots busy, and for small jobs to be found that fill a gap.
      room.release(Math.min(2 * pool.status().slots() + 32, MAX_SUBMITTED));
      while (feedOne(tasks)) {}
      events.add(() -> fed = true);
    } catch (JobException e) {
      halt(e.failure(), Signal.TERM);
    } catch (UncheckedIOException e) {
      halt(new Failure.Unable("cannot read stdin: " + e.getMessage()), Signal.TERM);
    } catch (RuntimeException | OutOfMemoryError e) {
      halt(new Failure.Unable("cannot read more jobs: " + e), Signal.TERM);
    }
  }

  private boolean feedOne(Tasks tasks) {
    try {
      BatchJob task = tasks.next();
      if (task != null && terms.resumes() && terms.log().orElseThrow().hasPassed(task)) {
        events.add(tally::skip);
      } else if (task != null) {
        ParsedJob request = parse(terms.options(), task.line(), warning -> {});
        room.acquireUninterruptibly();
        events.add(() -> start(task, request, 1));
      }
      return task != null;
    } catch (JobException badLine) {
      standardStreams.say(List.of(badLine.failure().message()), () -> {});
      events.add(() -> tally.refuse(badLine.failure().message()));
      return true;
    }
  }

  private void start(BatchJob task, ParsedJob request, int number) {
    if (halted == null) {
      running.add(new Attempt(task, request, number));
    }
  }

  /** A job that went down with the whole batch has no verdict of its own, and is not logged. */
  private void failed(Attempt attempt, JobResult result) {
    checkFatal(result.failure().orElseThrow());
    if (halted == null) {
      attempt.conclude(result, concluded -> ended(attempt, concluded));
    } else {
      attempt.conclude(
          new JobResult(Optional.empty(), List.of(), false), unsaid -> running.remove(attempt));
    }
  }

  private void ended(Attempt attempt, JobResult result) {
    running.remove(attempt);
    Failure failure = result.failure().orElse(null);
    if (failure != null && Console.isClosedOutput(failure)) {
      haltNow(failure);
      return;
    }
    try {
      if (terms.log().isPresent()) {
        terms
            .log()
            .get()
            .add(
                new BatchLog.Entry(
                    attempt.task, attempt.number, result, attempt.time(), attempt.stem));
      }
    } catch (JobException e) {
      haltNow(e.failure());
    }
    if (failure != null && attempt.number <= terms.retries()) {
      start(attempt.task, attempt.request, attempt.number + 1);
      return;
    } else if (failure != null) {
      tally.fail(
          attempt.task.line().number(),
          attempt.task
              + ": status "
              + failure.status()
              + ", "
              + failure.message().lines().findFirst().orElse("")
              + attempt.stem.map(stem -> "; see " + RawText.printable(stem) + ".err").orElse(""));
    } else {
      tally.pass();
    }
    room.release();
  }

  /** Halts if a job's failure is really the end of the batch's reader or of its pool. */
  private void checkFatal(Failure failure) {
    try {
      if (Console.isClosedOutput(failure)) {
        haltNow(failure);
      } else if (halted == null && failure.status() == Failure.CANNOT) {
        pool.status();
      }
    } catch (JobException e) {
      haltNow(e.failure());
    }
  }

  private void haltNow(Failure cause) {
    if (halted == null) {
      halted = cause;
      halt(cause, Signal.TERM);
    }
  }

  private final class Attempt implements ForwardingObserver {
    private final BatchJob task;
    private final ParsedJob request;
    private final int number;
    private final Optional<String> stem;
    private final Console console;
    private final JobObserver view;
    private final Job job;
    private volatile long placedAt;
    private volatile long endedAt;

    Attempt(BatchJob task, ParsedJob request, int number) {
      this.task = task;
      this.request = request;
      this.number = number;
      stem = terms.folder().map(folder -> folder + "/" + task.outputName(number));
      console =
          new Console(
              standardStreams, request.style(), stem, failure -> events.add(() -> cancel(failure)));
      view = console.observer();
      // Even a job of one rank shares stdout with others.
      Streams streams = console.streams(request.spec());
      job =
          pool.submit(
              request.spec().streams(stem.isPresent() ? streams : inWholeLines(streams)), this);
      var _ = job.result().thenAccept(this::over);
    }

    @Override
    public JobObserver next() {
      return view;
    }

    @Override
    public void placed(Placement placement) {
      placedAt = System.nanoTime();
      view.placed(placement);
    }

    /** A wait for slots is no news in a batch. */
    @Override
    public void notice(String text) {
      if (placedAt != 0) {
        view.notice(heading(text));
      }
    }

    @Override
    public void answer(String text) {
      view.answer(heading(text));
    }

    /** Finishes its output, and hands the last result on as an event. */
    void conclude(JobResult result, Consumer<JobResult> then) {
      var _ =
          console
              .finish(result, this::heading)
              .thenAccept(last -> events.add(() -> then.accept(last)));
    }

    private void over(JobResult result) {
      endedAt = System.nanoTime();
      if (result.failure().isPresent()) {
        events.add(() -> failed(this, result));
      } else {
        conclude(result, last -> ended(this, last));
      }
    }

    private void cancel(Failure cause) {
      job.cancel(cause, Signal.TERM);
    }

    Duration time() {
      return Duration.ofNanos(placedAt == 0 ? 0 : endedAt - placedAt);
    }

    private String heading(String text) {
      return "line " + task.line().number() + (number == 1 ? "" : ", try " + number) + ": " + text;
    }
  }

  private static Streams inWholeLines(Streams own) {
    return new Streams(
        own.stdin(), own.pty(), own.merged(), Streams.Unfinished.HOLD, Streams.Unfinished.HOLD);
  }
}
