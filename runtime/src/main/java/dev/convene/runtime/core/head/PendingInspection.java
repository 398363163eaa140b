package dev.convene.runtime.core.head;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Placement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * One errand, and what its hosts have answered so far. A host that has frozen may be just why the
 * job hangs, so it is named and not waited for.
 */
final class PendingInspection {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** For stacks to arrive after their own limit. */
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
      // A rank may take as long as it likes to read.
      awaited.set(placement.hostOf(feed.rank()));
      deadline = Clock.Timer.NONE;
    } else {
      awaited.set(0, placement.hostCount());
      deadline =
          clock.after(
              request instanceof InspectRequest.Stacks(Duration limit)
                  ? limit.plus(MARGIN)
                  : PATIENCE,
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
    List<Inspection.Rank> unseen =
        IntStream.range(0, placement.size())
            .filter(rank -> awaited.get(placement.hostOf(rank)))
            .mapToObj(
                rank ->
                    new Inspection.Rank(
                        rank,
                        placement.hostNameOf(rank),
                        0,
                        Inspection.State.UNKNOWN,
                        "",
                        Optional.empty(),
                        Optional.empty()))
            .toList();
    int count = awaited.cardinality();
    String problem =
        String.join(
                ", ", awaited.stream().limit(HOSTS_NAMED).mapToObj(placement::hostName).toList())
            + (count > HOSTS_NAMED ? " and " + (count - HOSTS_NAMED) + " more" : "")
            + (count == 1 ? " does" : " do")
            + " not answer";
    parts.add(new Inspection(unseen, Map.of(), List.of(problem)));
    finish(Inspection.of(parts));
  }
}
