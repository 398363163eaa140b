package dev.convene.runtime.main;

import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.os.StdinReader;
import dev.convene.runtime.os.Threads;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * {@code convene attach}: shows the output of a running job on this process's streams. However this
 * process ends, the job goes on.
 */
public final class AttachedJob implements ForwardingObserver {
  private final JobObserver shown;
  private final RankSet ranks;

  /** The pieces of output that are not written yet, and one more until the job has ended. */
  private final AtomicInteger pending = new AtomicInteger(1);

  private final CompletableFuture<Boolean> written = new CompletableFuture<>();

  private AttachedJob(JobObserver shown, RankSet ranks) {
    this.shown = shown;
    this.ranks = ranks;
  }

  /** Returns the job's status when it ends. {@code reader} is the rank that gets stdin, or -1. */
  public static int run(PoolBackend pool, int job, RankSet ranks, int reader, OutputStyle style) {
    CompletableFuture<JobResult> left = new CompletableFuture<>();
    Consumer<Failure> leave = failure -> left.complete(JobResult.of(failure));
    CommandSignals signals =
        new CommandSignals(
            (cause, signal) ->
                leave.accept(new Failure.Unable(cause.status(), "left the job, which goes on")));
    signals.install();
    Console console =
        new Console(new StandardStreams(), style, Patience.DEFAULT, Optional.empty(), leave);
    AttachedJob follower = new AttachedJob(console.observer(), ranks);
    Job followed = pool.follow(job, follower);
    Intake stdin =
        (bytes, taken) -> feed(pool, job, new InspectRequest.Feed(reader, bytes), taken, leave);
    Optional<StdinReader> stdinReader =
        reader < 0 ? Optional.empty() : Optional.of(StdinReader.start(stdin));
    JobResult result =
        followed
            .result()
            .thenCompose(follower::whenWritten)
            .applyToEither(left, first -> first)
            .join();
    followed.cancel();
    stdinReader.ifPresent(StdinReader::stop);
    if (left.isDone()) {
      console.stopWaiting();
    }
    int status = signals.await(console.finish(result, text -> text), result).status();
    signals.reraise();
    return status;
  }

  @Override
  public JobObserver next() {
    return shown;
  }

  @Override
  public void output(Output output, Runnable consumed) {
    if (ranks.contains(output.rank())) {
      pending.incrementAndGet();
      shown.output(
          output,
          () -> {
            consumed.run();
            countDown();
          });
    } else {
      consumed.run();
    }
  }

  @Override
  public void exited(int rank, Exit exit) {
    if (ranks.contains(rank)) {
      shown.exited(rank, exit);
    }
  }

  /** A job does not wait for its followers, so its result can come before its output is written. */
  private CompletableFuture<JobResult> whenWritten(JobResult result) {
    countDown();
    return written.thenApply(_ -> result);
  }

  private void countDown() {
    if (pending.decrementAndGet() == 0) {
      written.complete(true);
    }
  }

  /** Sends input to a rank. The end of this process's stdin does not close the rank's. */
  private static void feed(
      PoolBackend pool,
      int job,
      InspectRequest.Feed feed,
      Consumer<Boolean> taken,
      Consumer<Failure> leave) {
    if (feed.bytes().length > 0) {
      Threads.unawaited(
          pool.inspect(job, feed)
              .whenComplete(
                  (inspection, ended) -> {
                    if (ended == null && !inspection.problems().isEmpty()) {
                      leave.accept(new Failure.Unable(inspection.problems().getFirst()));
                    }
                    taken.accept(ended == null && inspection.problems().isEmpty());
                  }));
    }
  }
}
