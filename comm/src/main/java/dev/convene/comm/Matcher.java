package dev.convene.comm;

import dev.convene.comm.link.Frame;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pairs messages with receives in MPI's order: the oldest receive that fits takes a message, and
 * the oldest message that fits goes to a receive. The queues are by peer, so that one peer's
 * backlog does not slow down the others.
 */
final class Matcher {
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
        receiveUnexpected(receive, source, message);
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

  /** Whether no message of this peer's waits for a receive, and no receive for one. */
  boolean hasEmptyQueues(Peer source) {
    return source.unexpected.isEmpty() && source.posted.isEmpty() && postedAnySource.isEmpty();
  }

  /** The receive that this message is for. It stays posted until it is {@link #withdraw}n. */
  @Nullable Transfer findPosted(Peer source, Frame frame) {
    Transfer named = firstMatch(source.posted, frame);
    Transfer anySource = firstMatch(postedAnySource, frame);
    return named == null || (anySource != null && anySource.number < named.number)
        ? anySource
        : named;
  }

  /** False if it has been matched, or was never posted. */
  boolean withdraw(Transfer receive) {
    return (receive.peer == null ? postedAnySource : receive.peer.posted).remove(receive)
        || probes.remove(receive);
  }

  /** Keeps a message that no receive wants yet. */
  void addUnexpected(Peer source, Frame frame, MemorySegment memory, long rendezvousId) {
    int sizeClass = UnexpectedMessage.sizeClassOf(frame.size);
    UnexpectedMessage pooled = unexpectedPool.get(sizeClass).pollLast();
    UnexpectedMessage message = pooled == null ? new UnexpectedMessage(sizeClass) : pooled;
    message.contextId = frame.contextId;
    message.tag = frame.tag;
    message.control = frame.control;
    message.collectiveCount = frame.collectiveCount;
    message.rendezvousId = rendezvousId;
    message.arrival = nextSequence++;
    MemorySegment.copy(memory, frame.payload, message.memory, 0, frame.size);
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
      }
    }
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

  private void receiveUnexpected(Transfer receive, Peer source, UnexpectedMessage message) {
    source.unexpected.remove(message);
    if (source.unexpected.isEmpty()) {
      peersWithUnexpected.remove(source);
    }
    receive.match(source, message.tag, message.control, message.collectiveCount);
    source.onMatch(receive, message.memory, 0, message.rendezvousId);
    unexpectedPool.get(message.sizeClass).addLast(message);
  }

  private static void completeProbe(Transfer probe, Peer source, UnexpectedMessage message) {
    probe.peer = source;
    probe.tag = message.tag;
    probe.control = message.control;
    probe.finish();
  }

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
