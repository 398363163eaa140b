package dev.convene.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.PointToPoint.ANY_TAG;
import static dev.convene.comm.PointToPoint.NO_RANK;
import static dev.convene.comm.SimulatedRank.assertFails;
import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.comm.CommException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which receive gets which message, in simulated jobs. */
@Timeout(300)
class MatchingTest {
  /** In ints: on both sides of a ring's inline payload and of the two eager limits. */
  private static final int[] COUNTS = {0, 1, 2, 6, 54, 55, 2048, 2049, 16_384, 16_385, 40_000};

  private static final int ROOM = 40_000;

  /** A message of the model. */
  private record Sent(int id, int source, int destination, int tag, int count) {
    boolean matches(int wantedSource, int wantedTag) {
      return (wantedSource == ANY_SOURCE || wantedSource == source)
          && (wantedTag == ANY_TAG || wantedTag == tag);
    }

    Status status() {
      return new Status(source, tag, count);
    }

    void assertReceived(Status status, int[] room) {
      assertThat(status).isEqualTo(status());
      assertReceived(Arrays.copyOf(room, count));
    }

    void assertReceived(int[] data) {
      assertThat(data).isEqualTo(message(id, count));
    }
  }

  @Test
  void aReceiveGetsItsSendersOldestMatchingMessage() {
    runJobs(
        60,
        3,
        me -> {
          List<Sent> all = randomMessages(me.shared, 45, me.size, me.size);
          List<Request> sends = startSends(me, all);
          List<Sent> left = new ArrayList<>(all);
          left.removeIf(sent -> sent.destination() != me.rank);
          int[] room = new int[ROOM];
          while (!left.isEmpty()) {
            me.jitter();
            Sent some = left.get(me.own.nextInt(left.size()));
            int source = me.own.nextBoolean() ? some.source() : ANY_SOURCE;
            int tag = me.own.nextBoolean() ? some.tag() : ANY_TAG;
            Status probed = me.own.nextInt(4) == 0 ? me.world.probe(source, tag) : null;
            Status status = me.world.receive(room, source, tag);
            Sent oldest = takeOldest(left, source == ANY_SOURCE ? status.source() : source, tag);
            oldest.assertReceived(status, room);
            assertThat(probed).isIn(null, status);
          }
          Request.awaitAll(sends);
        });
  }

  /** A reserved message counts as received at once, however late its data is taken. */
  @Test
  void everyKindOfReceiveGetsTheOldestMessageThatIsNotReserved() {
    runJobs(
        40,
        3,
        me -> {
          List<Sent> all = randomMessages(me.shared, 36, me.size, me.size);
          List<Request> sends = new ArrayList<>();
          for (Sent sent : all) {
            if (sent.source() == me.rank) {
              me.jitter();
              int[] data = message(sent.id(), sent.count());
              sends.add(
                  switch (me.own.nextInt(3)) {
                    case 0 -> me.world.sendAsync(data, sent.destination(), sent.tag());
                    case 1 -> me.world.sendSynchronousAsync(data, sent.destination(), sent.tag());
                    default ->
                        me.world.sendPersistent(data, sent.destination(), sent.tag()).start();
                  });
            }
          }
          List<Sent> left = new ArrayList<>(all);
          left.removeIf(sent -> sent.destination() != me.rank);
          List<Runnable> reserved = new ArrayList<>();
          while (!left.isEmpty()) {
            me.jitter();
            Sent some = left.get(me.own.nextInt(left.size()));
            int tag = me.own.nextBoolean() ? some.tag() : ANY_TAG;
            if (me.own.nextInt(3) == 0) {
              Sent oldest = takeOldest(left, some.source(), tag);
              if (me.own.nextBoolean()) {
                assertThat(me.world.probeBytes(some.source(), tag).count())
                    .isEqualTo(4L * oldest.count());
              }
              oldest.assertReceived(me.world.receiveInts(some.source(), tag));
              continue;
            }
            int source = me.own.nextBoolean() ? some.source() : ANY_SOURCE;
            Message message =
                me.world
                    .tryMatchedProbe(source, tag)
                    .orElseGet(() -> me.world.matchedProbe(source, tag));
            Sent oldest = takeOldest(left, message.status().source(), tag);
            assertThat(oldest.matches(source, tag)).isTrue();
            assertThat(message.status()).isEqualTo(oldest.status());
            assertThat(message.bytes()).isEqualTo(4L * oldest.count());
            int[] room = new int[oldest.count() + 1];
            reserved.add(
                me.own.nextInt(reserved.size() + 1),
                me.own.nextBoolean()
                    ? () -> oldest.assertReceived(message.receive(room), room)
                    : () -> oldest.assertReceived(message.receiveAsync(room).await(), room));
          }
          assertThat(me.world.tryProbeBytes(ANY_SOURCE, ANY_TAG)).isEmpty();
          reserved.forEach(Runnable::run);
          Request.awaitAll(sends);
        });
  }

  @Test
  void aReservedMessageSurvivesABadArgumentAndIsReceivedOnce() {
    runJobs(
        1,
        1,
        me -> {
          Communicator comm = me.world.duplicate();
          comm.send(new int[] {7}, 0, 0);
          Message message = comm.matchedProbe(0, 0);
          comm.close();
          int[] room = new int[1];
          assertThatThrownBy(() -> message.receive("text")).hasMessageContaining("data must be");
          message.receive(room);
          assertThat(room).containsExactly(7);
          assertThatThrownBy(() -> message.receive(room)).hasMessageContaining("already");
          assertThat(me.world.matchedProbe(NO_RANK, 3).receive(room))
              .isEqualTo(new Status(NO_RANK, 3, 0));
        });
  }

  @Test
  void aReceiveThatAllocatesChecksTheType() {
    runJobs(
        1,
        1,
        me -> {
          me.world.send(new int[2], 0, 0);
          assertFails(Reason.MISMATCH, "sent 2 ints", () -> me.world.receiveDoubles(0, 0));
          me.world.send(new byte[9], 0, 0);
          assertFails(Reason.MISMATCH, "sent 9 bytes", () -> me.world.receiveDoubles(0, 0));
          me.world.send(new byte[16], 0, 0);
          assertThat(me.world.receiveDoubles(0, 0)).containsExactly(0, 0);
          assertThat(me.world.receiveChars(NO_RANK, 0)).isEmpty();
        });
  }

  /** With one sender, the pairs do not depend on whether a message or its receive comes first. */
  @Test
  void receivesAreServedInTheOrderInWhichTheyWerePosted() {
    runJobs(
        80,
        2,
        me -> {
          List<Sent> left = randomMessages(me.shared, 20, 1, 2);
          left.removeIf(sent -> sent.destination() != 1);
          if (me.rank == 0) {
            Request.awaitAll(startSends(me, left));
            return;
          }
          List<Runnable> checks = new ArrayList<>();
          while (!left.isEmpty()) {
            me.jitter();
            int source = me.own.nextBoolean() ? 0 : ANY_SOURCE;
            int tag = me.own.nextBoolean() ? left.get(me.own.nextInt(left.size())).tag() : ANY_TAG;
            Sent expected = takeOldest(left, source, tag);
            int[] room = new int[expected.count() + 1];
            if (me.own.nextInt(3) == 0) {
              expected.assertReceived(me.world.receive(room, source, tag), room);
            } else {
              Request receive = me.world.receiveAsync(room, source, tag);
              checks.add(() -> expected.assertReceived(receive.await(), room));
            }
          }
          checks.forEach(Runnable::run);
        });
  }

  /** A blocking send may take the fast path while earlier sends wait for room in the link. */
  @Test
  void aBlockingSendDoesNotOvertakeQueuedSends() {
    runJobs(
        30,
        2,
        me -> {
          me.world.barrier();
          List<Request> sends = new ArrayList<>();
          int[] room = new int[2000];
          for (int id = 0; id < 100; id++) {
            me.jitter();
            boolean blocks = me.shared.nextInt(8) == 0;
            Sent sent = new Sent(id, 0, 1, 0, blocks ? 1 : room.length);
            if (me.rank == 1) {
              sent.assertReceived(me.world.receive(room, 0, 0), room);
            } else if (blocks) {
              me.world.send(message(id, sent.count()), 1, 0);
            } else {
              sends.add(me.world.sendAsync(message(id, sent.count()), 1, 0));
            }
          }
          Request.awaitAll(sends);
        });
  }

  @Test
  void aReceiveFromAnySourceGetsTheUnexpectedMessageThatArrivedFirst() {
    int[] senders = {1, 2, 1, 2, 2, 1};
    runJobs(
        10,
        3,
        me -> {
          for (int tag = 0; tag < senders.length; tag++) {
            if (me.rank == senders[tag]) {
              me.world.send(new int[1], 0, tag);
            } else if (me.rank == 0) {
              me.world.probe(senders[tag], tag);
            }
            me.world.barrier();
          }
          for (int tag = 0; tag < senders.length && me.rank == 0; tag++) {
            assertThat(me.world.receive(new int[1], ANY_SOURCE, ANY_TAG))
                .isEqualTo(new Status(senders[tag], tag, 1));
          }
        });
  }

  @Test
  void communicatorsAndCollectivesDoNotTakeEachOthersMessages() {
    runJobs(
        30,
        3,
        me -> {
          Communicator reversed = me.world.split(0, -me.rank);
          List<Communicator> comms = List.of(me.world, me.world.duplicate(), reversed);
          int count = COUNTS[me.shared.nextInt(1, COUNTS.length)];
          int next = (me.rank + 1) % 3;
          int previous = (me.rank + 2) % 3;
          int[] lastRoom = new int[count];
          Request last = reversed.receiveAsync(lastRoom, ANY_SOURCE, ANY_TAG);
          assertThat(reversed.allReduce(1, Op.SUM)).isEqualTo(3);

          List<Request> sends = new ArrayList<>();
          for (int id = 0; id < 3; id++) {
            sends.add(comms.get(id).sendAsync(message(id, count), id == 2 ? 2 - next : next, 7));
          }
          assertThat(me.world.allReduce(1, Op.SUM)).isEqualTo(3);
          new Sent(2, 2 - previous, me.rank, 7, count).assertReceived(last.await(), lastRoom);
          int[] room = new int[count];
          for (int id = 1; id >= 0; id--) {
            Status status = comms.get(id).receive(room, ANY_SOURCE, ANY_TAG);
            new Sent(id, previous, me.rank, 7, count).assertReceived(status, room);
          }
          Request.awaitAll(sends);
        });
  }

  /** Each receive finds another message first in the link, where the fast path looks. */
  @Test
  void aBlockingReceiveSkipsAnotherTagAndAnotherCommunicator() {
    runJobs(
        20,
        2,
        me -> {
          Communicator other = me.world.duplicate();
          for (boolean byTag : new boolean[] {true, false}) {
            Communicator comm = byTag ? me.world : other;
            int tag = byTag ? 1 : 0;
            me.world.barrier();
            if (me.rank == 0) {
              me.compute(Duration.ofMillis(10));
              comm.send(new int[1], 1, tag);
              me.world.send(new int[2], 1, 0);
            } else {
              me.compute(Duration.ofMillis(20));
              assertThat(me.world.receive(new int[2], 0, 0).count()).isEqualTo(2);
              assertThat(comm.receive(new int[2], 0, tag).count()).isEqualTo(1);
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3000, 40_000})
  void aMessageThatDoesNotFitIsDroppedAndTheNextIsWhole(int count) {
    runJobs(
        15,
        2,
        me -> {
          me.world.barrier();
          if (me.rank == 0) {
            for (int id = 0; id < 3; id++) {
              me.jitter();
              me.world.send(message(id, count), 1, 0);
            }
            return;
          }
          int[] room = new int[count];
          me.jitter();
          assertFails(
              Reason.TOO_LONG,
              "rank 0 sent " + count + " ints with tag 0, but rank 1 has room for " + (count - 1),
              () -> me.world.receive(Slice.of(room, 0, count - 1), 0, 0));
          assertThat(room).isEqualTo(new int[count]);
          me.jitter();
          assertFails(Reason.MISMATCH, "floats", () -> me.world.receive(new float[count], 0, 0));
          new Sent(2, 0, 1, 0, count).assertReceived(me.world.receive(room, 0, 0), room);
        });
  }

  @Test
  void aCancelledReceiveLeavesItsMessageToTheNext() {
    runJobs(
        10,
        2,
        me -> {
          int[] room = new int[1];
          Request cancelled = me.world.receiveAsync(room, 1 - me.rank, 0);
          assertThat(me.world.tryProbe(ANY_SOURCE, ANY_TAG)).isEmpty();
          assertThat(cancelled.cancel()).isTrue();
          me.world.barrier();
          me.world.sendReceive(new int[] {5}, 1 - me.rank, 0, room, 1 - me.rank, 0);
          assertThat(room).containsExactly(5);
          assertFails(Reason.CANCELLED, "cancelled", cancelled::await);
        });
  }

  private static List<Sent> randomMessages(
      SplittableRandom random, int number, int sources, int destinations) {
    List<Sent> all = new ArrayList<>();
    for (int id = 0; id < number; id++) {
      int count = COUNTS[random.nextInt(COUNTS.length)];
      all.add(
          new Sent(
              id, random.nextInt(sources), random.nextInt(destinations), random.nextInt(3), count));
    }
    return all;
  }

  private static List<Request> startSends(SimulatedRank me, List<Sent> all) {
    List<Request> sends = new ArrayList<>();
    for (Sent sent : all) {
      if (sent.source() == me.rank) {
        me.jitter();
        sends.add(
            me.world.sendAsync(message(sent.id(), sent.count()), sent.destination(), sent.tag()));
      }
    }
    return sends;
  }

  private static Sent takeOldest(List<Sent> left, int source, int tag) {
    Sent oldest = left.stream().filter(sent -> sent.matches(source, tag)).findFirst().orElseThrow();
    left.remove(oldest);
    return oldest;
  }
}
