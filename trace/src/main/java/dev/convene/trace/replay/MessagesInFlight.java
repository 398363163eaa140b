package dev.convene.trace.replay;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The messages that have been sent and not yet received. Messages with the same envelope are
 * matched in order, by MPI's non-overtaking rule.
 */
final class MessagesInFlight {
  /** Further sends are dropped. So many pile up only if their receives were not traced. */
  private static final int MAX_MESSAGES = 1 << 20;

  static final class SentMessage {
    final TimedCall.Track sender;
    final long sent;
    private @Nullable SentMessage next;

    private SentMessage(TimedCall.Track sender, long sent) {
      this.sender = sender;
      this.sent = sent;
    }
  }

  /**
   * What a receive matches on. A record's generated equals and hashCode are slow under C1, which is
   * the only compiler that the command uses on one host.
   */
  private record Envelope(int comm, int from, int to, int tag) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Envelope that
          && comm == that.comm
          && from == that.from
          && to == that.to
          && tag == that.tag;
    }

    @Override
    public int hashCode() {
      return ((comm * 0x9e3779b1 + from) * 0x9e3779b1 + to) * 0x9e3779b1 + tag;
    }
  }

  /** The newest message with each envelope. The messages form a ring, so its next is the oldest. */
  private final Map<Envelope, SentMessage> newest = new HashMap<>();

  private int count;

  void add(TimedCall.Track sender, ThreadReplay.CommEvent send, long sent) {
    if (count < MAX_MESSAGES) {
      count++;
      SentMessage message = new SentMessage(sender, sent);
      SentMessage before =
          newest.put(new Envelope(send.comm, sender.rank(), send.peer, send.tag), message);
      message.next = before == null ? message : before.next;
      if (before != null) {
        before.next = message;
      }
    }
  }

  /** The message that a receive or a probe would get. */
  @Nullable SentMessage peek(int receiver, ThreadReplay.CommEvent receive) {
    SentMessage last = newest.get(envelope(receiver, receive));
    return last == null ? null : last.next;
  }

  /** Removes the message that {@link #peek} gave. */
  void remove(int receiver, ThreadReplay.CommEvent receive, SentMessage oldest) {
    count--;
    if (oldest.next == oldest) {
      newest.remove(envelope(receiver, receive));
    } else {
      requireNonNull(newest.get(envelope(receiver, receive))).next = oldest.next;
    }
  }

  private static Envelope envelope(int receiver, ThreadReplay.CommEvent receive) {
    return new Envelope(receive.comm, receive.peer, receiver, receive.tag);
  }
}
