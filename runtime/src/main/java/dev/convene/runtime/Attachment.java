package dev.convene.runtime;

import dev.convene.runtime.console.Console;
import dev.convene.runtime.console.Desk;
import dev.convene.runtime.console.OutputStyle;
import dev.convene.runtime.console.Relayed;
import dev.convene.runtime.control.Engine;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.linux.Inlet;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Follows a running job with this process's streams. However this ends, the job goes on. */
public final class Attachment implements Relayed {
  private final JobObserver view;
  private final RankSet ranks;

  private Attachment(JobObserver view, RankSet ranks) {
    this.view = view;
    this.ranks = ranks;
  }

  /**
   * Returns the job's status when it ends. {@code reader} is the rank to be fed from stdin, or -1.
   */
  public static int run(Engine pool, int job, RankSet ranks, int reader, OutputStyle style) {
    CompletableFuture<JobResult> left = new CompletableFuture<>();
    Consumer<Failure> leave = failure -> left.complete(JobResult.of(failure));
    Interrupts interrupts =
        new Interrupts(
            (cause, signal) ->
                leave.accept(new Failure.Unable(cause.status(), "left the job, which goes on")));
    interrupts.take();
    Console console = new Console(new Desk(), style, Optional.empty(), leave);
    Job followed = pool.follow(job, new Attachment(console.observer(), ranks));
    Optional<Inlet> inlet =
        reader < 0
            ? Optional.empty()
            : Optional.of(
                Inlet.start(
                    (bytes, taken) ->
                        feed(pool, job, new Errand.Feed(reader, bytes), taken, leave)));
    JobResult result = followed.result().applyToEither(left, first -> first).join();
    followed.cancel();
    inlet.ifPresent(Inlet::stop);
    CompletableFuture<JobResult> concluded = console.conclude(result, text -> text);
    int status =
        (left.isDone() ? concluded.completeOnTimeout(result, 1, TimeUnit.SECONDS) : concluded)
            .join()
            .status();
    interrupts.succumb();
    return status;
  }

  @Override
  public JobObserver next() {
    return view;
  }

  @Override
  public void output(Output output, Runnable consumed) {
    if (ranks.contains(output.rank())) {
      view.output(output, consumed);
    } else {
      consumed.run();
    }
  }

  @Override
  public void exited(int rank, Exit exit) {
    if (ranks.contains(rank)) {
      view.exited(rank, exit);
    }
  }

  /** The end of this input is not the end of the rank's. */
  private static void feed(
      Engine pool, int job, Errand.Feed feed, Consumer<Boolean> taken, Consumer<Failure> leave) {
    if (feed.bytes().length > 0) {
      var _ =
          pool.survey(job, feed)
              .whenComplete(
                  (survey, ended) -> {
                    if (ended == null && !survey.problems().isEmpty()) {
                      leave.accept(new Failure.Unable(survey.problems().getFirst()));
                    }
                    taken.accept(ended == null && survey.problems().isEmpty());
                  });
    }
  }
}
