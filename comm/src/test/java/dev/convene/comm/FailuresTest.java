package dev.convene.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.SimulatedRank.assertFails;
import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.convene.comm.CommException.Reason;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Lost peers, interrupts and collectives that do not match, in simulated jobs. */
@Timeout(300)
class FailuresTest {
  private static final int RENDEZVOUS_COUNT = 20_000;

  @Test
  void messagesOfARankThatHasClosedCanStillBeReceived() {
    runJobs(
        20,
        2,
        me -> {
          int[] room = new int[1000];
          for (int id = 0; id < 20 && me.rank == 0; id++) {
            me.world.send(message(id, room.length), 1, 0);
          }
          if (me.rank == 1) {
            assertFails(Reason.PEER_LOST, "rank 0 has closed", () -> me.world.probe(0, 1));
            for (int id = 0; id < 20; id++) {
              me.world.receive(room, 0, 0);
              assertThat(room).isEqualTo(message(id, room.length));
            }
          }
        });
  }

  @Test
  void aBroadcastOfAtMostTakesAShorterRootButNoLongerOne() {
    runJobs(
        5,
        5,
        me -> {
          int[] data = me.rank == 2 ? new int[] {7, 8} : new int[3 + me.rank];
          assertThat(me.world.broadcastAtMost(data, 2)).isEqualTo(2);
          assertThat(data).startsWith(7, 8).containsOnlyOnce(7, 8);

          if (me.rank < 2) {
            Communicator pair = me.world.create(0, 1);
            if (me.rank == 1) {
              pair.broadcastAtMost(data, 1);
            } else {
              assertFails(Reason.MISMATCH, "sent 4 ints", () -> pair.broadcastAtMost(data, 1));
            }
          }
        });
  }

  /** The socket takes a part of one send. The next send flushes the rest, with no poll between. */
  @Test
  void aSendThatWasReceivedDoesNotFailWhenItsReceiverCloses() {
    runJobs(
        40,
        2,
        me -> {
          int[] data = new int[100];
          me.world.barrier();
          if (me.rank == 0) {
            Request first = me.world.sendAsync(data, 1, 0);
            Request second = me.world.sendAsync(data, 1, 0);
            me.compute(Duration.ofMillis(20));
            assertThat(Request.awaitAll(first, second)).containsOnly(new Status(0, 0, data.length));
          } else {
            me.world.receive(data, 0, 0);
            me.world.receive(data, 0, 0);
          }
        });
  }

  @Test
  void aDeathFailsEveryWaitForThatRankAfterTheDelay() {
    runJobs(
        15,
        4,
        me -> {
          int[] data = new int[RENDEZVOUS_COUNT];
          me.jitter();
          if (me.rank == 0) {
            me.world.tryProbe(ANY_SOURCE, 0);
            me.die();
            return;
          }
          assertFails(
              Reason.PEER_LOST,
              "rank 0 has ended",
              () -> {
                if (me.rank == 1) {
                  me.world.send(data, 0, 0);
                } else {
                  me.world.receive(data, me.rank == 2 ? 0 : ANY_SOURCE, 0);
                }
              });
          assertThat(me.now()).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
          assertThat(me.world.create(1, 2, 3).allReduce(me.rank, Op.SUM)).isEqualTo(6);
        });
  }

  @Test
  void anInterruptedRendezvousSendFailsItsReceive() {
    runJobs(
        15,
        2,
        me -> {
          int[] data = new int[RENDEZVOUS_COUNT];
          me.world.barrier();
          if (me.rank == 0) {
            Thread.currentThread().interrupt();
            assertFails(Reason.CANCELLED, "interrupted", () -> me.world.send(data, 1, 0));
            assertThat(Thread.interrupted()).isTrue();
            me.world.barrier();
            me.world.send(message(1, data.length), 1, 0);
          } else {
            me.world.barrier();
            assertFails(
                Reason.CANCELLED, "rank 0 was interrupted", () -> me.world.receive(data, 0, 0));
            me.world.receive(data, 0, 0);
            assertThat(data).isEqualTo(message(1, data.length));
          }
        });
  }

  /** Each rank waits for the other's broadcast, so only a query can find the mismatch. */
  @Test
  void ranksThatWaitInDifferentCollectivesBothFail() {
    runJobs(
        15,
        2,
        me -> {
          Communicator comm = me.world.duplicate();
          assertFails(
              Reason.MISMATCH, "with root 0", () -> comm.broadcast(new int[1], 1 - me.rank));
          assertFails(Reason.MISMATCH, "with root 1", comm::barrier);
          me.world.barrier();
        });
  }

  @Test
  void oneRankWithAnotherOpFailsAllRanks() {
    runJobs(
        15,
        5,
        me -> {
          Communicator comm = me.world.duplicate();
          Op op = me.rank == me.shared.nextInt(me.size) ? Op.MAX : Op.SUM;
          assertFails(Reason.MISMATCH, "by MAX", () -> comm.allReduce(1, op));
          me.world.barrier();
        });
  }

  /** The rank whose Op throws in the first round must not send its result on in the second. */
  @Test
  void anOpThatThrowsOnOneRankGivesNoRankAWrongResult() {
    runJobs(
        10,
        4,
        me -> {
          Communicator comm = me.world.duplicate();
          boolean blocking = me.shared.nextBoolean();
          Op op = Op.ofLongs((left, right) -> Math.divideExact(left + right, me.rank == 1 ? 0 : 1));
          long[] data = {1};
          try {
            if (blocking) {
              comm.allReduce(data, op);
            } else {
              comm.allReduceAsync(data, op).await();
            }
            assertThat(me.rank % 2).isZero();
            assertThat(data).containsExactly(4);
          } catch (CommException e) {
            assertThat(e).hasMessageContaining("the Op of rank 1 threw");
          }
          me.world.barrier();
        });
  }

  @Test
  void badDisplacementsAreRefusedBeforeAnythingIsSent() {
    runJobs(
        1,
        2,
        me -> {
          int[] counts = {2, 2};
          Map.of(
                  new int[] {1, 0}, "from ranks 1 and 0 overlap",
                  new int[] {0, 4}, "rank 1 has 2 ints from index 4 on, but the data has 5",
                  new int[] {-1, 2}, "the displacement for rank 0 is -1",
                  new int[] {0}, "a displacement for each of 2 ranks, not 1")
              .forEach(
                  (places, why) ->
                      assertThatIllegalArgumentException()
                          .isThrownBy(
                              () -> me.world.allGatherAsync(new int[2], new int[5], counts, places))
                          .withMessageContaining(why));
          me.world.barrierAsync().await();
        });
  }
}
