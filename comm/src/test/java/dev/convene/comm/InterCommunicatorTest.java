package dev.convene.comm;

import static dev.convene.comm.CollectivesTest.COMPOSE;
import static dev.convene.comm.CollectivesTest.operand;
import static dev.convene.comm.InterCommunicator.ROOT;
import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.PointToPoint.NO_RANK;
import static dev.convene.comm.SimulatedRank.assertFails;
import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJob;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.comm.CommException.Reason;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Connects the even and the odd ranks of a simulated job, and compares with a sequential model. */
@Timeout(300)
class InterCommunicatorTest {
  @Test
  void ranksAddressTheOtherSideAndMergeInTheOrderAsked() {
    runJobs(
        15,
        5,
        me -> {
          boolean even = me.rank % 2 == 0;
          InterCommunicator inter = connect(me);
          assertThat(inter.remoteSize()).isEqualTo(even ? 2 : 3);
          for (int peer = 0; peer < inter.remoteSize(); peer++) {
            inter.send(new int[] {me.rank}, peer, 0);
          }
          int[] sender = new int[1];
          for (int i = 0; i < inter.remoteSize(); i++) {
            int source = inter.receive(sender, ANY_SOURCE, 0).source();
            assertThat(sender).containsExactly(2 * source + (even ? 1 : 0));
          }
          inter.barrier();

          int[] members = new int[me.size];
          inter.merge(even).allGather(new int[] {me.rank}, members);
          assertThat(members).containsExactly(1, 3, 0, 2, 4);
        });
  }

  @Test
  void aRootGivesToTheOtherSideAndTakesFromIt() {
    onBothSides(
        (me, inter, count) -> {
          int rootInWorld = me.shared.nextInt(me.size);
          boolean isRoot = me.rank == rootInWorld;
          boolean otherSide = me.rank % 2 != rootInWorld % 2;
          int root = otherSide ? rootInWorld / 2 : isRoot ? ROOT : NO_RANK;

          int[] data = message(me.rank, count);
          inter.broadcast(data, root);
          assertThat(data).isEqualTo(message(otherSide ? rootInWorld : me.rank, count));

          data = operand(me.rank, count);
          inter.reduceAsync(data, COMPOSE, root).await();
          assertThat(data).isEqualTo(isRoot ? reduced(me, count) : operand(me.rank, count));

          int[] all = isRoot ? new int[count * inter.remoteSize()] : null;
          inter.gather(message(me.rank, count), all, root);
          assertThat(all).isEqualTo(isRoot ? joined(me, rank -> message(rank, count)) : null);
          int[] block = new int[count];
          inter.scatterAsync(all, block, root).await();
          assertThat(block).isEqualTo(otherSide ? message(me.rank, count) : new int[count]);

          int[] counts = remoteRanks(me).map(rank -> count + rank).toArray();
          Scattered expected = new Scattered(me, counts, i -> message(counts[i], counts[i]));
          all = expected.blank();
          int[] own = message(count + me.rank, count + me.rank);
          inter.gatherAsync(own, all, counts, expected.displacements, root).await();
          assertThat(all).isEqualTo(isRoot ? expected.data : expected.blank());
          block = new int[own.length];
          inter.scatter(all, counts, expected.displacements, block, root);
          assertThat(block).isEqualTo(otherSide ? own : new int[own.length]);
        });
  }

  @Test
  void sidesThatWaitForEachOthersRootFail() {
    runJobs(
        3,
        4,
        me -> {
          Request broadcast = connect(me).broadcastAsync(new int[1], 0);
          assertFails(
              Reason.MISMATCH,
              "with root 0 on the opposite side; exactly one rank must pass InterCommunicator.ROOT",
              () -> broadcast.await(Duration.ofSeconds(10)));
          me.world.barrier();
        });
  }

  @Test
  void eachSideGetsTheDataOfTheOther() {
    onBothSides(
        (me, inter, count) -> {
          int[] data = operand(me.rank, count);
          Request allReduce = inter.allReduceAsync(data, COMPOSE);

          int total = count / 12 * 12;
          int[] block = new int[total / inter.size()];
          inter.reduceScatter(operand(me.rank, total), block, COMPOSE);
          int start = inter.rank() * block.length;
          assertThat(block)
              .isEqualTo(Arrays.copyOfRange(reduced(me, total), start, start + block.length));

          // The two sides send blocks of different lengths.
          IntFunction<int[]> blockOf = rank -> message(rank, count + rank % 2);
          int[] all = new int[joined(me, blockOf).length];
          inter.allGather(blockOf.apply(me.rank), all);
          assertThat(all).isEqualTo(joined(me, blockOf));

          all = new int[count * inter.remoteSize()];
          inter
              .allToAllAsync(joined(me, to -> message(me.rank * me.size + to, count)), all)
              .await();
          assertThat(all).isEqualTo(joined(me, from -> message(from * me.size + me.rank, count)));

          allReduce.await();
          assertThat(data).isEqualTo(reduced(me, count));
        });
  }

  @Test
  void noRankLeavesABarrierBeforeBothSidesHaveEntered() {
    Seeds.each(
        10,
        seed -> {
          AtomicInteger entered = new AtomicInteger();
          runJob(
              seed,
              5,
              me -> {
                InterCommunicator inter = connect(me);
                for (int round = 1; round <= 10; round++) {
                  me.jitter();
                  entered.incrementAndGet();
                  inter.barrier();
                  assertThat(entered).hasValueGreaterThanOrEqualTo(round * me.size);
                }
              });
        });
  }

  @Test
  void splitKeepsTheColorsThatBothSidesHave() {
    runJobs(
        5,
        5,
        me -> {
          Optional<InterCommunicator> part = connect(me).split(me.rank == 2 ? 7 : 0, -me.rank);
          assertThat(part.isEmpty()).isEqualTo(me.rank == 2);
          if (part.isPresent()) {
            RankGroup world = me.world.group();
            assertThat(part.get().remoteGroup())
                .isEqualTo(me.rank % 2 == 0 ? world.include(3, 1) : world.include(4, 0));
            // Both sides pass the same value, and must still agree on an order.
            Communicator merged = part.get().merge(true);
            assertThat(merged.group()).isIn(world.include(4, 0, 3, 1), world.include(3, 1, 4, 0));
            assertThat(merged.allReduce(merged.rank(), Op.SUM)).isEqualTo(6);
          }
        });
  }

  private interface Check {
    void run(SimulatedRank me, InterCommunicator inter, int count);
  }

  private static void onBothSides(Check check) {
    for (int size : new int[] {2, 5}) {
      runJobs(
          3,
          size,
          me -> {
            InterCommunicator inter = connect(me);
            for (int[] range : CollectivesTest.COUNTS) {
              me.jitter();
              check.run(me, inter, me.shared.nextInt(range[0], range[1]) / 2 * 2);
            }
          });
    }
  }

  private static InterCommunicator connect(SimulatedRank me) {
    return me.world.split(me.rank % 2, 0).connect(0, me.world, 1 - me.rank % 2, 9);
  }

  /** The other side's ranks in the world. */
  private static IntStream remoteRanks(SimulatedRank me) {
    return IntStream.range(0, me.size).filter(rank -> rank % 2 != me.rank % 2);
  }

  private static int[] joined(SimulatedRank me, IntFunction<int[]> blockOfRank) {
    return remoteRanks(me).flatMap(rank -> Arrays.stream(blockOfRank.apply(rank))).toArray();
  }

  private static int[] reduced(SimulatedRank me, int count) {
    return remoteRanks(me)
        .mapToObj(rank -> operand(rank, count))
        .reduce(
            (left, right) -> {
              CollectivesTest.compose(left, right, count);
              return right;
            })
        .orElseThrow();
  }
}
