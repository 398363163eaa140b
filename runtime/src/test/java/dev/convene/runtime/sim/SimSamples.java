package dev.convene.runtime.sim;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.runtime.core.inspect.Inspection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A simulated host's samples. A rank's resident size is 100 plus its number, in megabytes. */
final class SimSamples {
  private static final Timeval ZERO = new Timeval(0, 0);

  private SimSamples() {}

  static Inspection of(List<Inspection.Rank> ranks) {
    NodeStats host =
        new NodeStats(
            1,
            2,
            3,
            4,
            5,
            6,
            7,
            8,
            9,
            10,
            11,
            ZERO,
            List.of(new NodeStats.Disk("sda", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)),
            List.of(
                new NodeStats.Interface("lo", 1, 2, 3, 4, 5, 6),
                new NodeStats.Interface("eth0", 7, 8, 9, 10, 11, 12)));
    return new Inspection(
        ranks.stream()
            .map(rank -> rank.isAlive() ? rank.sampled(Optional.of(stats(rank))) : rank)
            .toList(),
        Map.of(ranks.getFirst().host(), host),
        List.of());
  }

  private static ProcessStats stats(Inspection.Rank rank) {
    return new ProcessStats(
        rank.host(),
        rank.rank(),
        rank.pid(),
        "app",
        'S',
        ZERO,
        20,
        (short) 1,
        1,
        2,
        100 + rank.rank(),
        3,
        (short) 0,
        ZERO);
  }
}
