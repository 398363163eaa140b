package dev.convene.runtime.sim;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.Map;
import java.util.TreeMap;

/** What has crossed a simulated cluster's links. */
public final class Traffic {
  private final Map<String, Integer> kinds = new TreeMap<>();
  private long messages;
  private long bytes;
  private long atRoot;
  private int fenceRounds;

  void count(int parent, Message message, int size) {
    messages++;
    bytes += size;
    atRoot += parent == Tree.ROOT ? 1 : 0;
    Object kind = message instanceof Message.Routed routed ? routed.body() : message;
    kinds.merge(kind.getClass().getSimpleName(), 1, Integer::sum);
  }

  void fenceRound(int round) {
    fenceRounds = Math.max(fenceRounds, round);
  }

  public long messages() {
    return messages;
  }

  public long bytes() {
    return bytes;
  }

  /** How many messages the Head's process sent or received. */
  public long atRoot() {
    return atRoot;
  }

  /** How many messages of this class there were. A routed message counts by its body's class. */
  public int of(Class<?> kind) {
    return kinds.getOrDefault(kind.getSimpleName(), 0);
  }

  /**
   * The longest chain of fence messages, each of which was sent after the one before had arrived.
   */
  public int fenceRounds() {
    return fenceRounds;
  }
}
