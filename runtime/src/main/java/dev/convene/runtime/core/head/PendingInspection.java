package dev.convene.runtime.core.head;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.hosts.Hosts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * One inspection request, and the answers of its hosts so far. A host that does not answer in time
 * is named in the result, since it may be the reason why the job hangs.
 */
final class PendingInspection {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** The time for stacks to arrive after their own limit has passed. */
  private static final Duration MARGIN = Duration.ofSeconds(2);

  private static final int HOSTS_NAMED = 3;

  private final Placement placement;
  private final Consumer<Inspection> done;
  private final BitSet awaited = new BitSet();
  private final List<Inspection> parts = new ArrayList<>();
  private final Clock.Timer deadline;

  PendingInspection(
      InspectRequest request, Placement placement, Clock clock, Consumer<Inspection> done) {
    this.placement = placement;
    this.done = done;
    if (request instanceof InspectRequest.Feed feed) {
      // Input has no deadline, because a rank may read its stdin at any time.
      awaited.set(placement.hostOf(feed.rank()));
      deadline = Clock.Timer.NONE;
    } else {
      awaited.set(0, placement.hostCount());
      deadline =
          clock.after(
              request instanceof InspectRequest.Stacks stacks
                  ? stacks.limit().plus(MARGIN)
                  : TIMEOUT,
              this::giveUp);
    }
  }

  void add(int host, Inspection part) {
    parts.add(part);
    awaited.clear(host);
    if (awaited.isEmpty()) {
      finish(Inspection.of(parts));
    }
  }

  void finish(Inspection inspection) {
    deadline.cancel();
    done.accept(inspection);
  }

  private void giveUp() {
    List<Inspection.Rank> unseen = new ArrayList<>();
    for (int rank = 0; rank < placement.size(); rank++) {
      if (awaited.get(placement.hostOf(rank))) {
        String host = placement.hostNameOf(rank);
        unseen.add(new Inspection.Rank(rank, host, 0, Inspection.State.UNKNOWN, ""));
      }
    }
    List<String> silent = awaited.stream().mapToObj(placement::hostName).toList();
    String problem =
        Hosts.listed(silent, HOSTS_NAMED) + (silent.size() == 1 ? " does" : " do") + " not answer";
    parts.add(new Inspection(unseen, Map.of(), List.of(problem)));
    finish(Inspection.of(parts));
  }
}
