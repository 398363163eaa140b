package dev.convene.runtime.core.head;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Feature;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Finds out when all of a job's ranks have been started, and when they are held for a debugger.
 * Nodes report the ranks' states only when asked, so that a job that nobody debugs pays nothing.
 */
public final class LaunchProgress {
  private static final long FIRST_POLL_MILLIS = 10;
  private static final long LONGEST_POLL_MILLIS = 500;

  /** Is told of the steps that the ranks reach. */
  public interface Listener {
    /** All ranks have been started. It may be called again. */
    default void launched() {}

    /** All ranks are held. */
    void held();

    /** The ranks have ended first. */
    default void ranksEnded() {}

    /** Whether it wants to hear no more. */
    default boolean isOver() {
      return false;
    }
  }

  private final Head head;
  private final String job;
  private final Listener listener;

  private LaunchProgress(Head head, String job, Listener listener) {
    this.head = head;
    this.job = job;
    this.listener = listener;
  }

  public static void follow(Head head, String job, Listener listener) {
    // The Nodes may not have been told of a new job yet.
    head.clock().soon(() -> new LaunchProgress(head, job, listener).poll(FIRST_POLL_MILLIS));
  }

  private void poll(long pause) {
    RunningJob run = head.job(job).orElse(null);
    if (run == null) {
      return;
    }
    Runnable again = () -> poll(Math.min(2 * pause, LONGEST_POLL_MILLIS));
    Consumer<Inspection> answered =
        inspection -> {
          if (inspection.ranks().isEmpty()) {
            listener.ranksEnded();
          } else if (!listener.isOver() && !report(run.launch(), inspection)) {
            head.clock().after(Duration.ofMillis(pause), again);
          }
        };
    run.inspector().send(new InspectRequest.States(), answered);
  }

  /** Tells of the steps that the ranks have reached. Returns whether none is left to poll for. */
  private boolean report(Message.Launch launch, Inspection inspection) {
    List<Inspection.State> states =
        inspection.ranks().stream().map(Inspection.Rank::state).toList();
    if (states.size() < launch.placement().size()
        || states.contains(Inspection.State.PENDING)
        || states.contains(Inspection.State.UNKNOWN)) {
      return false;
    }
    listener.launched();
    if (launch.spec().has(Feature.HOLD_IN_INIT)
        && inspection.ranks().stream()
            .anyMatch(
                rank ->
                    rank.state() == Inspection.State.STARTED && !launch.isDaemon(rank.rank()))) {
      return false;
    } else if (states.contains(Inspection.State.HELD)) {
      listener.held();
    }
    return true;
  }
}
