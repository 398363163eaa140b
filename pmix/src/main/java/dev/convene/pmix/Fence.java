package dev.convene.pmix;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How to fence.
 *
 * @param participants who takes part, the caller among them; empty for the caller's whole job
 * @param collect whether the participants' values should travel with the fence, not on demand
 * @param limit how long to wait for the others
 */
public record Fence(List<Proc> participants, boolean collect, Optional<Duration> limit) {
  public Fence {
    participants = List.copyOf(participants);
  }

  /** A fence of the whole job that collects nothing and has no time limit. */
  public static Fence all() {
    return among(List.of());
  }

  /** A fence of these processes. Each of them must name the same ones, in any order. */
  public static Fence among(List<Proc> participants) {
    return new Fence(participants, false, Optional.empty());
  }

  /** This fence, bringing all committed values to each participant's host. */
  public Fence collecting() {
    return new Fence(participants, true, limit);
  }

  /** This fence, failing with {@link Status#TIMEOUT} after the limit. */
  public Fence within(Duration limit) {
    return new Fence(participants, collect, Optional.of(limit));
  }
}
