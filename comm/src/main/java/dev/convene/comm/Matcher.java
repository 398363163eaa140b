package dev.convene.comm;

import dev.convene.comm.link.Frame;
import dev.convene.comm.memory.Area;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Matches messages with receives, by context id, source and tag.
 *
 * <p>There are two kinds of queue, as in any MPI. Each {@link Peer} has its own, so that one peer's
 * backlog does not slow the matching for others.
 *
 * <pre>
 * a receive starts:   search the unexpected queue; with no match, join the posted queue
 * a message arrives:  search the posted queue;     with no match, join the unexpected queue
 * </pre>
 *
 * <p>Receives from any source have one posted queue for all peers. Posted receives and unexpected
 * messages get sequence numbers, which decide between the heads of different queues.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>No posted receive matches an unexpected message.
 *   <li>A message goes to the oldest receive that matches it, and a receive gets the oldest message
 *       that matches it. Links keep their frames in order, so messages do not overtake each other.
 *   <li>A rendezvous message is matched by its envelope, so it keeps its place among eager
 *       messages.
 *   <li>A message that a matched probe has claimed is in no queue, so nothing else can match it.
 * </ul>
 *
 * <p>Caveats: a search is linear in the length of a queue. Credit bounds the data in an unexpected
 * queue (see {@link Outbox}), and {@link Sends} bounds the rendezvous envelopes. {@link FastPath}
 * bypasses the matcher when {@link #hasEmptyQueues} allows it.
 */
final class Matcher {
  /** A message that arrived before its receive: a whole eager message, or a rendezvous envelope. */
  static final class UnexpectedMessage extends IntrusiveQueue.Item<UnexpectedMessage> {
    /** The base-2 logarithm of the size of {@link #memory}. */
    final int sizeClass;

    final Area memory;
    long contextId;
    long tag;
    long control;
    long collectiveCount;

    /** Its sequence number among the unexpected messages of all peers. */
    long arrival;

    /** Its number among the sender's rendezvous messages, or -1 if it is eager. */
    long rendezvousId;

    UnexpectedMessage(int sizeClass) {
      this.sizeClass = sizeClass;
      memory = new Area(ByteBuffer.allocateDirect(1 << sizeClass));
    }

    static int sizeClassOf(int bytes) {
      return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(bytes, 64) - 1);
    }
  }

  private final IntrusiveQueue<Transfer> postedAnySource = new IntrusiveQueue<>();
  private final IntrusiveQueue<Transfer> probes = new IntrusiveQueue<>();
  private final List<Peer> peersWithUnexpected = new ArrayList<>();
  private final List<ArrayDeque<UnexpectedMessage>> unexpectedPool =
      Stream.generate(ArrayDeque<UnexpectedMessage>::new).limit(Integer.SIZE).toList();
  private long nextSequence;

  /** Starts a receive or a probe. */
  void post(Transfer receive, boolean probe) {
    Peer source = receive.peer != null ? receive.peer : oldestSource(receive);
    UnexpectedMessage message = source == null ? null : findUnexpected(receive, source);
    if (source != null && message != null) {
      if (probe) {
        completeProbe(receive, source, message);
      } else {
        removeUnexpected(source, message);
        receiveClaimed(receive, source, message);
      }
    } else if (source != null && source.loss != null) {
      receive.fail(source.loss);
    } else {
      receive.number = nextSequence++;
      (probe ? probes : source == null ? postedAnySource : source.posted).add(receive);
      if (source != null) {
        source.connect();
      }
    }
  }

  /** Whether this peer has no unexpected message, and no posted receive could match it. */
  boolean hasEmptyQueues(Peer source) {
    return source.unexpected.isEmpty() && source.posted.isEmpty() && postedAnySource.isEmpty();
  }

  /** The oldest posted receive that matches the frame. It stays posted until {@link #withdraw}. */
  @Nullable Transfer findPosted(Peer source, Frame frame) {
    Transfer named = firstMatch(source.posted, frame);
    Transfer anySource = firstMatch(postedAnySource, frame);
    return named == null || (anySource != null && anySource.number < named.number)
        ? anySource
        : named;
  }

  /** Removes a posted receive or a probe. False if it has matched, or was never posted. */
  boolean withdraw(Transfer receive) {
    return (receive.peer == null ? postedAnySource : receive.peer.posted).remove(receive)
        || probes.remove(receive);
  }

  /** Copies a message to the unexpected queue, and completes the probes that match it. */
  void addUnexpected(Peer source, Frame frame, Area memory, long rendezvousId) {
    int sizeClass = UnexpectedMessage.sizeClassOf(frame.size);
    UnexpectedMessage pooled = unexpectedPool.get(sizeClass).pollLast();
    UnexpectedMessage message = pooled == null ? new UnexpectedMessage(sizeClass) : pooled;
    message.contextId = frame.contextId;
    message.tag = frame.tag;
    message.control = frame.control;
    message.collectiveCount = frame.collectiveCount;
    message.rendezvousId = rendezvousId;
    message.arrival = nextSequence++;
    message.memory.buffer.put(0, memory.buffer, frame.payload, frame.size);
    if (source.unexpected.isEmpty()) {
      peersWithUnexpected.add(source);
    }
    source.unexpected.add(message);
    for (Transfer probe = probes.first(), next; probe != null; probe = next) {
      next = probe.next;
      if ((probe.peer == null || probe.peer == source)
          && probe.matches(message.contextId, message.tag)) {
        probes.remove(probe);
        completeProbe(probe, source, message);
        if (probe.claims) {
          return;
        }
      }
    }
  }

  /** Gives a receive a message that has left the unexpected queue. */
  void receiveClaimed(Transfer receive, Peer source, UnexpectedMessage message) {
    receive.match(source, message.tag, message.control, message.collectiveCount);
    source.onMatch(receive, message.memory, 0, message.rendezvousId);
    unexpectedPool.get(message.sizeClass).addLast(message);
  }

  void failProbes(Peer source, CommFailure loss) {
    for (Transfer probe = probes.first(), next; probe != null; probe = next) {
      next = probe.next;
      if (probe.peer == source) {
        probes.remove(probe);
        probe.fail(loss);
      }
    }
  }

  private void removeUnexpected(Peer source, UnexpectedMessage message) {
    source.unexpected.remove(message);
    if (source.unexpected.isEmpty()) {
      peersWithUnexpected.remove(source);
    }
  }

  private void completeProbe(Transfer probe, Peer source, UnexpectedMessage message) {
    if (probe.claims) {
      removeUnexpected(source, message);
      probe.claimed = message;
    }
    probe.peer = source;
    probe.tag = message.tag;
    probe.control = message.control;
    probe.finish();
  }

  /** The peer that has the oldest unexpected message for a receive from any source. */
  private @Nullable Peer oldestSource(Transfer receive) {
    Peer oldest = null;
    long arrival = Long.MAX_VALUE;
    for (int i = 0; i < peersWithUnexpected.size(); i++) {
      UnexpectedMessage message = findUnexpected(receive, peersWithUnexpected.get(i));
      if (message != null && message.arrival < arrival) {
        arrival = message.arrival;
        oldest = peersWithUnexpected.get(i);
      }
    }
    return oldest;
  }

  private static @Nullable UnexpectedMessage findUnexpected(Transfer receive, Peer source) {
    UnexpectedMessage message = source.unexpected.first();
    while (message != null && !receive.matches(message.contextId, message.tag)) {
      message = message.next;
    }
    return message;
  }

  private static @Nullable Transfer firstMatch(IntrusiveQueue<Transfer> posted, Frame frame) {
    Transfer receive = posted.first();
    while (receive != null && !receive.matches(frame.contextId, frame.tag)) {
      receive = receive.next;
    }
    return receive;
  }
}
