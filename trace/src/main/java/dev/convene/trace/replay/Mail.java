package dev.convene.trace.replay;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Messages that have left and not arrived. Those with one route and tag keep their order. */
final class Mail {
  /** More than any MPI holds. They pile up only if their receives were not traced. */
  private static final int MOST = 1 << 20;

  static final class Message {
    final Call.Track sender;
    final long sent;
    private @Nullable Message next;

    private Message(Call.Track sender, long sent) {
      this.sender = sender;
      this.sent = sent;
    }
  }

  /** The generated methods are slow without the JIT's second tier, which the command lacks. */
  private record Route(int comm, int from, int to, int tag) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Route that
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

  /** The newest message of each route, in a ring whose next is the oldest. */
  private final Map<Route, Message> newest = new HashMap<>();

  private int count;

  void post(Call.Track sender, Lane.Deed send, long sent) {
    if (count < MOST) {
      count++;
      Message message = new Message(sender, sent);
      Message before =
          newest.put(new Route(send.comm, sender.rank(), send.peer, send.tag), message);
      message.next = before == null ? message : before.next;
      if (before != null) {
        before.next = message;
      }
    }
  }

  /** The message that a receive or a probe would get. */
  @Nullable Message peek(int receiver, Lane.Deed receive) {
    Message last = newest.get(route(receiver, receive));
    return last == null ? null : last.next;
  }

  /** Removes the message that {@link #peek} gave. */
  void take(int receiver, Lane.Deed receive, Message oldest) {
    count--;
    if (oldest.next == oldest) {
      newest.remove(route(receiver, receive));
    } else {
      requireNonNull(newest.get(route(receiver, receive))).next = oldest.next;
    }
  }

  private static Route route(int receiver, Lane.Deed receive) {
    return new Route(receive.comm, receive.peer, receiver, receive.tag);
  }
}
