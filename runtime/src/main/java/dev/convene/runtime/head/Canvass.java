package dev.convene.runtime.head;

import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.platform.Clock;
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
final class Canvass {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** For stacks to arrive after their own limit. */
  private static final Duration MARGIN = Duration.ofSeconds(2);

  private static final int HOSTS_NAMED = 3;

  private final Placement placement;
  private final Consumer<Survey> done;
  private final BitSet awaited = new BitSet();
  private final List<Survey> parts = new ArrayList<>();
  private final Clock.Timer deadline;

  Canvass(Errand errand, Placement placement, Clock clock, Consumer<Survey> done) {
    this.placement = placement;
    this.done = done;
    if (errand instanceof Errand.Feed feed) {
      // A rank may take as long as it likes to read.
      awaited.set(placement.hostOf(feed.rank()));
      deadline = Clock.Timer.NONE;
    } else {
      awaited.set(0, placement.hostCount());
      deadline =
          clock.after(
              errand instanceof Errand.Stacks(Duration limit) ? limit.plus(MARGIN) : PATIENCE,
              this::giveUp);
    }
  }

  void add(int host, Survey part) {
    parts.add(part);
    awaited.clear(host);
    if (awaited.isEmpty()) {
      finish(Survey.of(parts));
    }
  }

  void finish(Survey survey) {
    deadline.cancel();
    done.accept(survey);
  }

  private void giveUp() {
    List<Survey.Rank> unseen =
        IntStream.range(0, placement.size())
            .filter(rank -> awaited.get(placement.hostOf(rank)))
            .mapToObj(
                rank ->
                    new Survey.Rank(
                        rank,
                        placement.hostNameOf(rank),
                        0,
                        Survey.State.UNKNOWN,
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
    parts.add(new Survey(unseen, Map.of(), List.of(problem)));
    finish(Survey.of(parts));
  }
}
