package dev.convene.trace.replay;

import dev.convene.ranklog.log.RecordKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * The messages of one call. Like its {@link TimedCall}, it is reused for the thread's next call.
 */
public final class Transfers {
  public enum Direction {
    SENT,
    RECEIVED,

    /** A wait completed a non-blocking send, whose bytes count for the call that started it. */
    SEND_COMPLETED
  }

  /** The bytes that went to or came from one world rank. */
  public record Share(Direction direction, int peer, long bytes) {}

  private Direction[] directions = new Direction[4];
  private int[] peers = new int[4];
  private long[] bytes = new long[4];
  private int count;

  /** One share for each direction and peer, in that order. */
  public List<Share> byPeer() {
    List<Share> messages = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      messages.add(new Share(directions[i], peers[i], bytes[i]));
    }
    messages.sort(Comparator.comparing(Share::direction).thenComparingInt(Share::peer));
    List<Share> shares = new ArrayList<>(count);
    for (Share message : messages) {
      boolean again =
          !shares.isEmpty()
              && shares.getLast().direction() == message.direction()
              && shares.getLast().peer() == message.peer();
      long earlier = again ? shares.removeLast().bytes() : 0;
      shares.add(new Share(message.direction(), message.peer(), earlier + message.bytes()));
    }
    return shares;
  }

  void clear() {
    count = 0;
  }

  /** Adds a record of the call, if it describes a message with a known peer. */
  void add(RecordKind kind, int peer, long size) {
    if (peer < 0) {
      return;
    } else if (kind == RecordKind.SEND) {
      add(Direction.SENT, peer, size);
    } else if (kind == RecordKind.RECEIVE) {
      add(Direction.RECEIVED, peer, size);
    } else if (kind == RecordKind.SENT) {
      add(Direction.SEND_COMPLETED, peer, size);
    }
  }

  private void add(Direction direction, int peer, long size) {
    if (count == peers.length) {
      directions = Arrays.copyOf(directions, 2 * count);
      peers = Arrays.copyOf(peers, 2 * count);
      bytes = Arrays.copyOf(bytes, 2 * count);
    }
    directions[count] = direction;
    peers[count] = peer;
    bytes[count++] = size;
  }
}
