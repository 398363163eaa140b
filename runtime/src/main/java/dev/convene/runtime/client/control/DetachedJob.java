package dev.convene.runtime.client.control;

import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A job that outlives its client. The pool's own process writes the job's output to files. */
final class DetachedJob implements ForwardingObserver {
  private final ControlRequest.Detach request;
  private final Consumer<String> notices;
  private final IntConsumer accepted;
  private final CompletableFuture<Job> job = new CompletableFuture<>();
  private JobObserver next = new JobObserver() {};
  private volatile @Nullable Console console;

  /**
   * {@code accepted} is given the job's number, unless the pool refuses the job. {@code notices} is
   * told what cannot go to the job's files, because they stall.
   */
  DetachedJob(ControlRequest.Detach request, Consumer<String> notices, IntConsumer accepted) {
    this.request = request;
    this.notices = notices;
    this.accepted = accepted;
  }

  /** The result completes when the job has ended and its files are written. */
  CompletableFuture<JobResult> runIn(PoolBackend backend) {
    job.complete(backend.submit(ClientHandler.withPipedStdin(request.spec()), this));
    return job.join().result().thenCompose(this::finish);
  }

  @Override
  public JobObserver next() {
    return next;
  }

  /** The job's stdin stays open for {@code convene attach}. */
  @Override
  public void input(Intake intake) {}

  @Override
  public void accepted(int id) {

    StandardStreams streams =
        new StandardStreams(request.spec().limits().umask().orElse(0), Optional.of(notices));
    OutputStyle style =
        new OutputStyle(
            request.lineTag(),
            request.stamped(),
            false,
            Optional.empty(),
            request.files(),
            false,
            OutputStyle.Verbosity.NORMAL);
    Optional<String> stem = Optional.of(request.stem() + id);
    console =
        new Console(
            streams,
            style,
            request.spec().patience(),
            stem,
            failure -> job.join().cancel(failure, Signal.TERM));
    next = console.observer();
    accepted.accept(id);
  }

  private CompletableFuture<JobResult> finish(JobResult result) {
    return console == null
        ? CompletableFuture.completedFuture(result)
        : console.finish(result, text -> text);
  }
}
