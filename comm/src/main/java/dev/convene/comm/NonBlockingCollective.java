package dev.convene.comm;

import dev.convene.comm.memory.Span;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking collective that has started. Each full poll of the {@link ProgressEngine} runs its
 * stored steps as far as they can go without a wait.
 */
final class NonBlockingCollective implements Operation {
  /** A step of a {@link Schedule}, and the memory that it reads and writes. */
  record Step(Span read, Span written, Runnable action) {}

  static final Step END_OF_ROUND = new Step(new Span(), new Span(), () -> {});

  private static final Status EMPTY = new Status(PointToPoint.NO_RANK, PointToPoint.ANY_TAG, 0);

  private final ProgressEngine progress;
  private final CollectiveCall runner;
  private final Queue<Step> steps;
  private final Runnable onSuccess;
  private final @Nullable Runnable traceCompletion;

  private boolean done;
  private @Nullable CommFailure failure;

  /**
   * Takes the recorder's steps.
   *
   * @param onSuccess runs when the recorder is free for another collective
   */
  NonBlockingCollective(PointToPoint owner, ScheduleRecorder recorder, Runnable onSuccess) {
    progress = owner.endpoint.progress;
    traceCompletion = CallTracer.ON ? CallTracer.get().completionOfCollective(owner) : null;
    this.onSuccess = onSuccess;
    runner = recorder.runner;
    steps = recorder.steps;
    steps.add(END_OF_ROUND);
  }

  /** Runs the steps that need no wait, and returns whether there were any. */
  @SuppressWarnings("ReferenceEquality")
  boolean advance() {
    boolean moved = false;
    while (!done) {
      Step step = steps.element();
      if (step == END_OF_ROUND) {
        if (runner.unfinished() != null) {
          break;
        }
        failure = runner.endRound();
      } else if (step.read().isAccessible() && step.written().isAccessible()) {
        step.action().run();
      } else {
        // The memory is confined to another thread, which must run this step.
        progress.wakeWaiters();
        break;
      }
      moved = true;
      steps.remove();
      if (failure != null || steps.isEmpty()) {
        finish();
      }
    }
    return moved;
  }

  @Override
  public boolean isMet() {
    return done;
  }

  @Override
  public void checkForFailure(long now) {
    Transfer awaited = done ? null : runner.unfinished();
    if (awaited != null) {
      awaited.checkForFailure(now);
      advance();
    }
  }

  @Override
  public @Nullable CommFailure failure() {
    return failure;
  }

  @Override
  public Status complete() {
    if (traceCompletion != null) {
      traceCompletion.run();
    }
    return EMPTY;
  }

  private void finish() {
    done = true;
    progress.wakeWaiters();
    if (failure == null) {
      onSuccess.run();
    }
  }
}
