package dev.convene.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.SimulatedRank.runJob;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Checks the simulation itself: a seed replays, seeds differ, and failures are reported. */
@Timeout(300)
class SimulationTest {
  @Test
  void aSeedReplaysItsRun() {
    Seeds.each(5, seed -> assertThat(history(seed)).isEqualTo(history(seed)));
  }

  @Test
  void seedsReachEveryOrderOfARace() {
    List<List<Integer>> orders = new ArrayList<>();
    for (long seed = 0; seed < 50; seed++) {
      orders.add(history(seed).stream().map(Receipt::source).toList());
    }
    assertThat(orders.stream().distinct()).hasSize(6);
  }

  @Test
  void aDeadlockFailsAndShowsWhereEachRankWaits() {
    assertThatThrownBy(() -> runJob(0, 2, me -> me.world.receive(new int[1], 1 - me.rank, 0)))
        .hasMessageContainingAll("deadlock", "rank 0 waits", "rank 1 waits", "receive(");
  }

  @Test
  void aFailureOfOneRankEndsTheRunAndNamesTheSeed() {
    assertThatThrownBy(
            () ->
                SimulatedRank.runJobs(
                    1,
                    3,
                    me -> {
                      if (me.rank == 1) {
                        throw new IllegalStateException("planted");
                      }
                      me.world.barrier();
                    }))
        .hasMessageContainingAll("replay with -Dseed=", "rank 1", "planted");
  }

  private record Receipt(int source, long nanos) {}

  /** Three ranks race to send to rank 0. */
  private static List<Receipt> history(long seed) {
    List<Receipt> history = new ArrayList<>();
    runJob(
        seed,
        4,
        me -> {
          if (me.rank > 0) {
            me.world.send(new int[5000], 0, 0);
            return;
          }
          for (int i = 0; i < 3; i++) {
            Status status = me.world.receive(new int[5000], ANY_SOURCE, 0);
            history.add(new Receipt(status.source(), me.now().toNanos()));
          }
        });
    return history;
  }
}
