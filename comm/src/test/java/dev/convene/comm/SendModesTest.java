package dev.convene.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.PointToPoint.ANY_TAG;
import static dev.convene.comm.PointToPoint.NO_RANK;
import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJob;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Synchronous and persistent sends, and the bound on sends that wait, in simulated jobs. */
@Timeout(300)
class SendModesTest {
  /** The limit that the manual promises. */
  private static final int MAX_UNMATCHED = 65_536;

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 40_000})
  void aSynchronousSendEndsOnlyAfterItsReceiveHasBegun(int count) {
    runJobs(
        9,
        2,
        me -> {
          int mode = me.shared.nextInt(3);
          int[] data = message(1, count);
          long[] begun = new long[1];
          if (me.rank == 0) {
            switch (mode) {
              case 0 -> me.world.sendSynchronous(data, 1, 0);
              case 1 -> me.world.sendSynchronousAsync(data, 1, 0).await();
              default -> me.world.sendSynchronousPersistent(data, 1, 0).start().await();
            }
            long ended = me.now().toNanos();
            me.world.receive(begun, 1, 0);
            assertThat(ended).isGreaterThanOrEqualTo(begun[0]);
          } else {
            Message message = me.world.matchedProbe(0, 0);
            me.compute(Duration.ofMillis(300));
            begun[0] = me.now().toNanos();
            int[] room = new int[count];
            message.receive(room);
            assertThat(room).isEqualTo(data);
            me.world.send(begun, 0, 0);
          }
        });
  }

  @Test
  void eachStartSendsTheDataAsItIsThen() {
    runJobs(
        15,
        3,
        me -> {
          int count = me.shared.nextBoolean() ? 3 : 20_000;
          int previous = (me.rank + 2) % 3;
          int[] out = new int[count];
          int[] in = new int[count];
          List<PersistentRequest> ring =
              List.of(
                  me.world.sendPersistent(out, (me.rank + 1) % 3, 4),
                  me.world.receivePersistent(in, ANY_SOURCE, ANY_TAG),
                  me.world.receivePersistent(new int[1], NO_RANK, 0));
          for (int round = 0; round < 4; round++) {
            me.jitter();
            System.arraycopy(message(3 * round + me.rank, count), 0, out, 0, count);
            assertThat(Request.awaitAll(PersistentRequest.startAll(ring)))
                .containsExactly(
                    new Status(me.rank, 4, count),
                    new Status(previous, 4, count),
                    new Status(NO_RANK, 0, 0));
            assertThat(in).isEqualTo(message(3 * round + previous, count));
          }
        });
  }

  @Test
  void aRefusedStartStartsNothing() {
    runJob(
        0,
        1,
        me -> {
          assertThatIllegalArgumentException()
              .isThrownBy(() -> me.world.sendPersistent(new int[1], 1, 0))
              .withMessageContaining("the destination must be a rank");
          Communicator closed = me.world.duplicate();
          PersistentRequest late = closed.sendPersistent(new int[1], 0, 0);
          closed.close();
          PersistentRequest send = me.world.sendPersistent(new int[1], 0, 0);
          PersistentRequest receive = me.world.receivePersistent(new int[1], 0, 1);
          Request active = receive.start();
          for (PersistentRequest refused : List.of(receive, send, late)) {
            assertThatIllegalStateException()
                .isThrownBy(() -> PersistentRequest.startAll(send, refused))
                .withMessageEndingWith(refused == late ? "is closed" : "start is not done");
          }
          assertThat(me.world.tryProbe(0, 0)).isEmpty();
          assertThat(active.cancel()).isTrue();
          List<Request> both = PersistentRequest.startAll(send, receive);
          me.world.sendReceive(new int[1], 0, 1, new int[1], 0, 0);
          assertThat(Request.awaitAll(both)).extracting(Status::tag).containsExactly(0, 1);
        });
  }

  @Test
  void aSendOverTheLimitIsRefusedAndNothingIsLost() {
    runJob(
        0,
        1,
        me -> {
          int[] one = new int[1];
          List<Request> sends = fillToTheLimit(me, 0);
          Duration full = me.now();
          assertThatIllegalStateException()
              .isThrownBy(() -> me.world.sendAsync(one, 0, 0))
              .withMessageContaining(
                  "rank 0 has 65536 sends to rank 0 that wait for their receives");
          assertThat(me.now().minus(full).toSeconds()).isEqualTo(10);
          me.world.barrier();
          for (int id = 0; id < MAX_UNMATCHED; id++) {
            assertThat(me.world.receive(one, 0, ANY_TAG).tag()).isEqualTo(id);
          }
          Request.awaitAll(sends);
          assertThat(me.world.tryProbe(0, ANY_TAG)).isEmpty();
        });
  }

  @Test
  void aSendOverTheLimitWaitsForASlowReceiver() {
    runJob(
        0,
        2,
        me -> {
          me.world.barrier();
          if (me.rank == 1) {
            me.compute(Duration.ofSeconds(5));
            me.world.receive(new int[1], 0, 0);
            me.compute(Duration.ofSeconds(1));
            return;
          }
          List<Request> sends = fillToTheLimit(me, 1);
          sends.add(me.world.sendAsync(new int[1], 1, 0));
          assertThat(me.now().toSeconds()).isEqualTo(5);
          sends.forEach(Request::cancel);
        });
  }

  private static List<Request> fillToTheLimit(SimulatedRank me, int destination) {
    int[] one = new int[1];
    List<Request> sends = new ArrayList<>();
    for (int id = 0; id < MAX_UNMATCHED; id++) {
      sends.add(me.world.sendSynchronousAsync(one, destination, id));
    }
    return sends;
  }
}
