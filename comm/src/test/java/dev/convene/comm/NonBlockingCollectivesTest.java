package dev.convene.comm;

import static dev.convene.comm.CollectivesTest.COMPOSE;
import static dev.convene.comm.CollectivesTest.composed;
import static dev.convene.comm.CollectivesTest.operand;
import static dev.convene.comm.SimulatedRank.assertFails;
import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.comm.CommException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares non-blocking collectives with a sequential model, while many are under way. */
@Timeout(300)
class NonBlockingCollectivesTest {
  /** A collective, the data that it writes, and what the model says of that data. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Case(int[] data, int[] expected, Function<int[], Request> start) {}

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 7})
  void allKindsOverlapWithEachOtherAndWithBlockingCalls(int size) {
    runJobs(
        3,
        size,
        me -> {
          List<Case> cases = new ArrayList<>();
          for (int[] range : CollectivesTest.COUNTS) {
            cases.addAll(everyKind(me, me.shared.nextInt(range[0], range[1]) / 2 * 2));
          }
          Collections.shuffle(cases, me.shared);
          List<Runnable> waits = new ArrayList<>();
          for (Case each : cases) {
            Request request = each.start.apply(each.data);
            waits.add(
                () -> {
                  request.await();
                  assertThat(each.data).isEqualTo(each.expected);
                });
            me.jitter();
            if (me.shared.nextInt(8) == 0) {
              assertThat(me.world.allReduce(1, Op.SUM)).isEqualTo(size);
            }
          }
          Collections.shuffle(waits, me.own);
          waits.forEach(Runnable::run);
        });
  }

  /** Rank 0 has its later rounds to run, while it waits for a message that follows them. */
  @Test
  void aCollectiveGoesOnDuringAnyOtherWait() {
    runJobs(
        10,
        4,
        me -> {
          int[] data = {1};
          Request sum = me.world.allReduceAsync(data, Op.SUM);
          if (me.rank == 0) {
            me.world.receive(new int[1], 2, 0);
          }
          assertThat(Request.awaitAny(sum)).isZero();
          if (me.rank == 2) {
            me.world.send(data, 0, 0);
          }
          assertThat(data).containsExactly(4);
        });
  }

  @Test
  void aBarrierIsNotDoneUntilAllHaveStartedItAndCannotBeCancelled() {
    runJobs(
        10,
        3,
        me -> {
          if (me.rank == 0) {
            me.world.receive(new int[0], 1, 0);
          }
          Request barrier = me.world.barrierAsync();
          if (me.rank == 1) {
            assertThat(barrier.await(Duration.ofSeconds(3))).isEmpty();
            assertThat(barrier.cancel()).isFalse();
            me.world.send(new int[0], 0, 0);
          }
          barrier.await();
        });
  }

  @Test
  void aBlockingCallDoesNotMatchANonBlockingOne() {
    runJobs(
        10,
        3,
        me -> {
          Communicator comm = me.world.duplicate();
          assertFails(
              Reason.MISMATCH,
              "made call 1, barrierAsync",
              me.rank == 0 ? comm::barrier : () -> comm.barrierAsync().await());
          me.world.barrier();
        });
  }

  @Test
  void ranksThatWaitForDifferentRootsBothFail() {
    runJobs(
        10,
        2,
        me -> {
          Communicator comm = me.world.duplicate();
          Request broadcast = comm.broadcastAsync(new int[1], 1 - me.rank);
          assertFails(Reason.MISMATCH, "with root 0", () -> Request.awaitAll(broadcast));
          me.world.barrier();
        });
  }

  @Test
  void aDeathFailsTheRequestOnEveryOtherRank() {
    runJobs(
        10,
        4,
        me -> {
          me.world.barrier();
          me.world.allToAll(new int[4], new int[4]);
          if (me.rank == 0) {
            me.compute(Duration.ofSeconds(1));
            me.die();
            return;
          }
          Request sum = me.world.allReduceAsync(new int[1], Op.SUM);
          assertFails(Reason.PEER_LOST, "rank 0 has ended", sum::await);
          me.world.create(1, 2, 3).barrier();
        });
  }

  private static List<Case> everyKind(SimulatedRank me, int count) {
    Communicator world = me.world;
    int root = me.shared.nextInt(me.size);
    int each = (count <= 2048 ? count : count / me.size) / 2 * 2;
    int[] own = message(me.rank, each);
    int[] all = joined(me, rank -> message(rank, each));
    int[] counts = me.shared.ints(me.size, 0, each + 1).toArray();
    int[] counted = message(me.rank, counts[me.rank]);
    Scattered placed = new Scattered(me, counts, rank -> message(rank, counts[rank]));
    int[] places = placed.displacements;
    int next = (me.rank + 1) % me.size;
    int previous = (me.rank + me.size - 1) % me.size;
    boolean isRoot = me.rank == root;
    return List.of(
        new Case(new int[0], new int[0], _ -> world.barrierAsync()),
        new Case(
            message(me.rank, count),
            message(root, count),
            data -> world.broadcastAsync(data, root)),
        new Case(
            operand(me.rank, count),
            isRoot ? composed(me.size, count) : operand(me.rank, count),
            data -> world.reduceAsync(data, COMPOSE, root)),
        new Case(
            operand(me.rank, count),
            composed(me.size, count),
            data -> world.allReduceAsync(data, COMPOSE)),
        new Case(
            new int[each],
            Arrays.copyOfRange(composed(me.size, all.length), me.rank * each, (me.rank + 1) * each),
            data -> world.reduceScatterAsync(operand(me.rank, all.length), data, COMPOSE)),
        new Case(
            operand(me.rank, count),
            composed(me.rank + 1, count),
            data -> world.scanAsync(data, COMPOSE)),
        new Case(
            operand(me.rank, count),
            composed(Math.max(1, me.rank), count),
            data -> world.exclusiveScanAsync(data, COMPOSE)),
        new Case(
            new int[all.length],
            isRoot ? all : new int[all.length],
            data -> world.gatherAsync(own, data, root)),
        new Case(
            placed.blank(),
            isRoot ? placed.data : placed.blank(),
            data -> world.gatherAsync(counted, data, counts, places, root)),
        new Case(new int[each], own, data -> world.scatterAsync(all, data, root)),
        new Case(
            new int[counted.length],
            counted,
            data -> world.scatterAsync(placed.data, counts, places, data, root)),
        new Case(new int[all.length], all, data -> world.allGatherAsync(own, data)),
        new Case(
            placed.blank(),
            placed.data,
            data -> world.allGatherAsync(counted, data, counts, places)),
        new Case(
            new int[all.length],
            joined(me, from -> message(from * me.size + me.rank, each)),
            data ->
                world.allToAllAsync(joined(me, to -> message(me.rank * me.size + to, each)), data)),
        new Case(
            new int[each],
            message(previous, each),
            data ->
                world.exchangeAsync(
                    new int[] {next},
                    new Object[] {own},
                    new int[] {previous},
                    new Object[] {data})));
  }

  private static int[] joined(SimulatedRank me, IntFunction<int[]> blockOfRank) {
    return IntStream.range(0, me.size).flatMap(r -> Arrays.stream(blockOfRank.apply(r))).toArray();
  }
}
