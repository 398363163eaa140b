package dev.convene.comm;

import static dev.convene.comm.SimulatedRank.message;
import static dev.convene.comm.SimulatedRank.runJob;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The eager and rendezvous protocols, credit, and wake-ups, in simulated jobs. */
@Timeout(300)
class FlowControlTest {
  // The limits that the manual promises, in bytes.
  private static final int WINDOW = 256 << 10;
  private static final int EAGER_LIMIT = 64 << 10;
  private static final int SMALLEST_EAGER_LIMIT = 8 << 10;

  /** What a message costs beyond its data. */
  private static final int ENVELOPE = 128;

  /** Long enough for every frame that can move to arrive. It is simulated time. */
  private static final Duration SETTLE = Duration.ofMillis(200);

  @Test
  void anEagerSendCompletesBeforeItsReceiveIsPosted() {
    runJobs(
        20,
        2,
        me -> {
          int[] room = new int[SMALLEST_EAGER_LIMIT / Integer.BYTES];
          me.world.send(message(me.rank, room.length), 1 - me.rank, 0);
          me.world.receive(room, 1 - me.rank, 0);
          assertThat(room).isEqualTo(message(1 - me.rank, room.length));
        });
  }

  @Test
  void aRendezvousSendWaitsForItsReceiveAndDoesNotBlockTheLink() {
    runJobs(
        20,
        2,
        me -> {
          int count = EAGER_LIMIT / Integer.BYTES + 1;
          Request send = me.world.sendAsync(message(me.rank, count), 1 - me.rank, 0);
          assertThat(send.await(SETTLE)).isEmpty();
          assertThat(me.world.probe(1 - me.rank, 0).count()).isEqualTo(count);
          me.world.barrier();
          int[] room = new int[count];
          me.world.receive(room, 1 - me.rank, 0);
          assertThat(room).isEqualTo(message(1 - me.rank, count));
          send.await();
        });
  }

  @Test
  void longMessagesCrossAndAreReceivedInAnyOrder() {
    runJobs(
        12,
        2,
        me -> {
          int[] counts = me.shared.ints(4, 20_000, 300_000).toArray();
          int[][] rooms = new int[counts.length][];
          List<Request> requests = new ArrayList<>();
          for (int tag = 0; tag < counts.length; tag++) {
            requests.add(me.world.sendAsync(message(tag, counts[tag]), 1 - me.rank, tag));
          }
          // With all envelopes here, the order of the receives is that of the clear-to-send frames.
          me.world.probe(1 - me.rank, counts.length - 1);
          for (int tag : new int[] {2, 3, 1, 0}) {
            me.jitter();
            rooms[tag] = new int[counts[tag]];
            requests.add(me.world.receiveAsync(rooms[tag], 1 - me.rank, tag));
          }
          Request.awaitAll(requests);
          for (int tag = 0; tag < counts.length; tag++) {
            assertThat(rooms[tag]).isEqualTo(message(tag, counts[tag]));
          }
        });
  }

  /** The receiver polls all the time, so only credit can stop the sender. */
  @ParameterizedTest
  @ValueSource(ints = {0, 250, 2000})
  void aSenderStopsAfterOneWindowOfUnreceivedMessages(int count) {
    int perWindow = WINDOW / (ENVELOPE + Integer.BYTES * count);
    Seeds.each(
        count == 0 ? 3 : 8,
        seed -> {
          AtomicInteger sent = new AtomicInteger();
          runJob(
              seed,
              2,
              me -> {
                int messages = perWindow + perWindow / 2;
                if (me.rank == 0) {
                  for (int id = 0; id < messages; id++) {
                    me.world.send(message(id, count), 1, 0);
                    sent.incrementAndGet();
                  }
                  return;
                }
                pollWhileItGrows(me, sent);
                assertThat(sent).hasValue(perWindow);
                receiveInOrder(me, messages, count);
              });
        });
  }

  @Test
  void aSlowReceiverNeverHoldsMoreThanOneWindow() {
    runJobs(
        10,
        2,
        me -> {
          int[] counts = me.shared.ints(300, 0, 2000).toArray();
          List<Request> sends = new ArrayList<>();
          long most = 0;
          for (int id = 0; id < counts.length; id++) {
            if (me.rank == 0) {
              me.jitter();
              sends.add(me.world.sendAsync(message(id, counts[id]), 1, id));
              continue;
            }
            me.world.probe(0, Math.min(id + 150, counts.length - 1));
            most = Math.max(most, unexpectedBytes(me));
            int[] room = new int[counts[id]];
            me.world.receive(room, 0, id);
            assertThat(room).isEqualTo(message(id, counts[id]));
          }
          Request.awaitAll(sends);
          if (me.rank == 1) {
            assertThat(most).isBetween(WINDOW / 2L, (long) WINDOW);
          }
        });
  }

  @Test
  void creditReturnsSoThatSendsStayEager() {
    int count = 1000;
    // Up to a quarter of the window may stay owed.
    int burst = WINDOW * 3 / 4 / (ENVELOPE + Integer.BYTES * count);
    Seeds.each(
        15,
        seed -> {
          AtomicInteger sent = new AtomicInteger();
          runJob(
              seed,
              2,
              me -> {
                for (int round = 1; round <= 5; round++) {
                  if (me.rank == 0) {
                    for (int id = 0; id < burst; id++) {
                      me.world.send(message(id, count), 1, 0);
                      sent.incrementAndGet();
                    }
                    me.world.receive(new int[0], 1, 1);
                  } else {
                    // Odd rounds take the messages from the link, even ones from the queue.
                    if (round % 2 == 0) {
                      pollWhileItGrows(me, sent);
                      assertThat(sent).hasValue(round * burst);
                    }
                    receiveInOrder(me, burst, count);
                    me.world.send(new int[0], 0, 1);
                  }
                }
              });
        });
  }

  /** After a long wait a rank sleeps 50 ms at a time, unless something wakes it. */
  @Test
  void aMessageWakesASleepingReceiver() {
    runJobs(
        20,
        2,
        me -> {
          long[] sentAt = new long[1];
          me.world.barrier();
          if (me.rank == 0) {
            me.compute(Duration.ofMillis(me.own.nextInt(500, 600)));
            sentAt[0] = me.now().toNanos();
            me.world.send(sentAt, 1, 0);
          } else {
            me.world.receive(sentAt, 0, 0);
            assertThat(me.now().minusNanos(sentAt[0])).isLessThan(Duration.ofMillis(10));
          }
          me.compute(SETTLE);
        });
  }

  /** Makes progress without receiving, until the sender has stopped. */
  private static void pollWhileItGrows(SimulatedRank me, AtomicInteger sent) {
    Request never = me.world.receiveAsync(new int[0], 0, Integer.MAX_VALUE);
    for (int before = -1; sent.get() > before; ) {
      before = sent.get();
      assertThat(never.await(SETTLE)).isEmpty();
    }
    never.cancel();
  }

  private static void receiveInOrder(SimulatedRank me, int messages, int count) {
    int[] room = new int[count];
    for (int id = 0; id < messages; id++) {
      me.jitter();
      me.world.receive(room, 0, 0);
      assertThat(room).isEqualTo(message(id, count));
    }
  }

  /** The bytes of data that rank 0's eager messages take in the unexpected queue. */
  private static long unexpectedBytes(SimulatedRank me) {
    long bytes = 0;
    for (var each = me.world.peers.peer(0).unexpected.first(); each != null; each = each.next) {
      if (ControlWord.kind(each.control) == ControlWord.EAGER) {
        bytes += ControlWord.bytes(each.control);
      }
    }
    return bytes;
  }
}
