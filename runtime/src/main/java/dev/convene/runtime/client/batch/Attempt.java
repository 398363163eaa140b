package dev.convene.runtime.client.batch;

import static dev.convene.runtime.job.Streams.Unfinished.HOLD;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One try at a job of a batch, and its output. The pool restarts a job that fails, and each restart
 * has an Attempt of its own. The pool's thread calls the observer's methods.
 */
final class Attempt implements ForwardingObserver {
  final BatchJob job;
  final Submission submission;

  /** It counts from 1. */
  final int number;

  private final Optional<String> name;
  private final Optional<String> outputName;
  private final Console console;
  private final JobObserver output;
  private final PoolJob submitted;
  private final CompletableFuture<JobResult> result = new CompletableFuture<>();
  private volatile long placedAt;
  private volatile long endedAt;

  /**
   * Lets the pool restart the job. It is null unless this attempt has failed and is not the last.
   */
  private volatile @Nullable Runnable proceed;

  /** The job in the pool. It passes the pool's calls on to its latest attempt. */
  private static final class PoolJob implements ForwardingObserver {
    final CompletableFuture<Job> handle = new CompletableFuture<>();
    volatile JobObserver latest = new JobObserver() {};

    @Override
    public JobObserver next() {
      return latest;
    }
  }

  /** The first attempt, or the one that follows {@code earlier}. */
  Attempt(
      BatchJob job,
      Submission submission,
      @Nullable Attempt earlier,
      Optional<OutputDirectory> outputDirectory,
      StandardStreams standardStreams) {
    this.job = job;
    this.submission = submission;
    number = earlier == null ? 1 : earlier.number + 1;
    submitted = earlier == null ? new PoolJob() : earlier.submitted;
    name = JobOptions.of(submission.spec()).name();
    outputName = outputDirectory.map(folder -> folder.name() + "/" + job.outputName(number));
    OutputStyle style = submission.style();
    console =
        new Console(
            standardStreams,
            outputName.isEmpty() ? name.map(style::withNameInTag).orElse(style) : style,
            submission.spec().patience(),
            outputName,
            outputDirectory.map(OutputDirectory::keepsEmpty).orElse(true),
            cause -> {
              Threads.unawaited(
                  submitted.handle.thenAccept(running -> running.cancel(cause, Signal.TERM)));
            });
    output = console.observer();
  }

  /**
   * Submits the job, or lets the pool restart it. Gives the result, before the output is finished.
   */
  CompletableFuture<JobResult> start(PoolBackend pool, @Nullable Attempt earlier) {
    Streams streams = console.streams(submission.spec()).stdin(Stdin.NONE);
    if (outputName.isEmpty()) {
      // Even a job of one rank shares stdout with other jobs, so it must write whole lines.
      streams = new Streams(Stdin.NONE, streams.pty(), streams.merged(), HOLD, HOLD);
    }
    submitted.latest = this;
    if (earlier == null) {
      submitted.handle.complete(pool.submit(submission.spec().streams(streams), submitted));
    } else {
      requireNonNull(earlier.proceed).run();
    }
    Threads.unawaited(submitted.handle.join().result().thenAccept(result::complete));
    return result.whenComplete((_, _) -> endedAt = System.nanoTime());
  }

  /** Whether the pool waits for the next attempt to start. */
  boolean awaitsRestart() {
    return proceed != null;
  }

  boolean waitsForSlots() {
    return placedAt == 0;
  }

  void signal(Signal signal) {
    submitted.handle.join().signal(signal);
  }

  void cancel(Failure cause, Signal signal) {
    console.stopWaiting();
    submitted.handle.join().cancel(cause, signal);
  }

  @Override
  public JobObserver next() {
    return output;
  }

  @Override
  public void placed(Placement placement) {
    placedAt = System.nanoTime();
    output.placed(placement);
  }

  @Override
  public void restarting(JobResult failed, Runnable restart) {
    proceed = restart;
    result.complete(failed);
  }

  /** Drops the notices about waiting for slots, which is normal in a batch. */
  @Override
  public void notice(String text) {
    if (!waitsForSlots()) {
      output.notice(withLabel(text));
    }
  }

  @Override
  public void answer(String text) {
    output.answer(withLabel(text));
  }

  /** The status line belongs to the batch. */
  @Override
  public void progress(String text) {}

  /** Writes the rest of the output and any failure. Gives the final result. */
  CompletableFuture<JobResult> finishOutput(JobResult result) {
    return console.finish(result, this::withLabel);
  }

  BatchLog.Entry entry(JobResult result) {
    Duration time = Duration.ofNanos(placedAt == 0 ? 0 : endedAt - placedAt);
    return new BatchLog.Entry(job, name, number, result, time, file(".out"), file(".err"));
  }

  String describe(Failure failure) {
    String reason = failure.message().lines().findFirst().orElse("");
    String see = file(".err").map(path -> "; see " + RawText.printable(path)).orElse("");
    return job.label(name)
        + " "
        + job.quoted()
        + ": status "
        + failure.status()
        + ", "
        + reason
        + see;
  }

  /** The file in the output directory with this ending, unless it was left out for being empty. */
  private Optional<String> file(String ending) {
    return outputName.map(stem -> stem + ending).filter(console::keeps);
  }

  private String withLabel(String text) {
    return job.label(name) + (number == 1 ? "" : ", try " + number) + ": " + text;
  }
}
