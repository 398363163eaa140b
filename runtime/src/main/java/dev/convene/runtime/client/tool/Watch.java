package dev.convene.runtime.client.tool;

import static dev.convene.pmix.standard.Standard.*;
import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One job, as one tool hears of it. */
final class Watch implements JobObserver {
  private static final long FIRST_PAUSE_MILLIS = 10;
  private static final long LONGEST_PAUSE_MILLIS = 500;

  /** The codes of all the events that a tool can get. */
  static final Set<Integer> EVENTS =
      Set.of(PMIX_EVENT_JOB_START, PMIX_LAUNCH_COMPLETE, PMIX_READY_FOR_DEBUG, PMIX_EVENT_JOB_END);

  /** Completes, with their count, once all ranks have been started. It fails if they never are. */
  final CompletableFuture<Integer> started = new CompletableFuture<>();

  /** Completes once the job's end is on its way to the tool. */
  final CompletableFuture<JobResult> ended = new CompletableFuture<>();

  private final Venue venue;
  private final Feedback feedback;
  private final int forwarded;
  private final boolean heldInInit;
  private final boolean spawned;
  private final CompletableFuture<Intake> intake = new CompletableFuture<>();
  private final CompletableFuture<Job> job = new CompletableFuture<>();
  private volatile int number;

  /** 0 until the job is placed. */
  private volatile int size;

  private volatile boolean anyExited;

  private Watch(Venue venue, Feedback feedback, JobSpec spec, int forwarded, boolean spawned) {
    this.venue = venue;
    this.feedback = feedback;
    this.forwarded = forwarded;
    this.spawned = spawned;
    heldInInit = spec.has(Feature.HOLD_IN_INIT);
  }

  static Watch spawn(Venue venue, Feedback feedback, JobSpec spec, int forwarded) {
    Watch watch = new Watch(venue, feedback, spec, forwarded, true);
    watch.begin(venue.submit(spec, watch));
    return watch;
  }

  /** Follows a job that is not the tool's own. */
  static Watch follow(Venue venue, Feedback feedback, int job, JobSpec spec) {
    Watch watch = new Watch(venue, feedback, spec, 0, false);
    watch.accepted(job);
    watch.begin(venue.follow(job, watch));
    return watch;
  }

  boolean isOn(int id) {
    return number == id;
  }

  String name() {
    return venue.nameOf(number);
  }

  /** Ends a job of the tool's own, and stops following any other. */
  void leave() {
    job.join().cancel();
  }

  /** Closes the stdin of a job of the tool's own. Any other's is its launcher's to close. */
  void endInput() {
    var _ = intake.thenAccept(input -> input.offer(new byte[0], wantsMore -> {}));
  }

  @Override
  public void accepted(int id) {
    number = id;
  }

  @Override
  public void placed(Placement placement) {
    size = placement.size();
    feedback.event(PMIX_EVENT_JOB_START, name());
    poll(FIRST_PAUSE_MILLIS);
  }

  /** The offspring of the tool's job are heard as its own ranks are, but raise no events. */
  @Override
  public JobObserver spawned(int child) {
    return new JobObserver() {
      @Override
      public void output(Output output, Runnable consumed) {
        feedback.output(venue.nameOf(child), output, forwarded, consumed);
      }
    };
  }

  @Override
  public void input(Intake input) {
    intake.complete(input);
  }

  @Override
  public void output(Output output, Runnable consumed) {
    feedback.output(name(), output, forwarded, consumed);
  }

  @Override
  public void exited(int rank, Exit exit) {
    anyExited = true;
  }

  @Override
  public void notice(String text) {
    feedback.say(text);
  }

  private void begin(Job running) {
    job.complete(running);
    var _ = running.result().thenAccept(this::end);
  }

  private void end(JobResult result) {
    Failure failure = result.failure().orElse(null);
    boolean stillborn =
        spawned && !started.isDone() && (failure instanceof Failure.Unable || !anyExited);
    if (stillborn) {
      started.completeExceptionally(new JobException(requireNonNull(failure)));
    } else if (size > 0) {
      // Without a size, it had ended before it could be followed, and nobody knows how.
      launched();
      int status =
          failure == null
              ? 0
              : failure instanceof Failure.Cancelled
                  ? PMIX_ERR_JOB_CANCELED
                  : PMIX_ERR_JOB_NON_ZERO_TERM;
      feedback.event(
          PMIX_EVENT_JOB_END,
          name(),
          new Info(PMIX_JOB_TERM_STATUS, new Value.Int(DataType.STATUS, status)),
          new Info(PMIX_EXIT_CODE, new Value.Int(DataType.INT, result.status())));
    }
    ended.complete(result);
  }

  private void launched() {
    if (started.complete(size)) {
      feedback.event(PMIX_LAUNCH_COMPLETE, name());
    }
  }

  /** Nodes report no rank's progress unasked, so that a job without tools pays nothing for them. */
  private void poll(long pause) {
    var _ =
        venue
            .survey(number, new InspectRequest.States())
            .thenAccept(
                inspection -> {
                  if (!ended.isDone() && !isSettled(inspection)) {
                    CompletableFuture.delayedExecutor(pause, TimeUnit.MILLISECONDS)
                        .execute(() -> poll(Math.min(2 * pause, LONGEST_PAUSE_MILLIS)));
                  }
                });
  }

  /** Tells of what the ranks have reached, and returns whether there is no more to wait for. */
  private boolean isSettled(Inspection inspection) {
    List<Inspection.State> states =
        inspection.ranks().stream().map(Inspection.Rank::state).toList();
    if (states.size() < size
        || states.contains(Inspection.State.PENDING)
        || states.contains(Inspection.State.UNKNOWN)) {
      return false;
    }
    launched();
    if (heldInInit && states.contains(Inspection.State.STARTED)) {
      return false;
    } else if (states.contains(Inspection.State.HELD)) {
      feedback.event(PMIX_READY_FOR_DEBUG, name());
    }
    return true;
  }
}
