package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.link.Arrival;
import dev.convene.comm.link.Link;
import dev.convene.pmix.data.Proc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/** The peers that have a link, and the selector over their sockets. */
final class Wires {
  private final Selector selector;
  private final Function<Proc, Peer> named;
  private final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();

  /** Replaced, not changed, since a peer can be lost in the middle of a pass. */
  private Peer[] peers = {};

  private int remote;

  Wires(Function<Proc, Peer> named) throws IOException {
    this.named = named;
    selector = Selector.open();
  }

  int size() {
    return peers.length;
  }

  boolean hasRemote() {
    return remote > 0;
  }

  List<Peer> peers() {
    return List.of(peers);
  }

  /** Any thread may call this, without the lock. */
  void arrive(Arrival arrival) {
    arrivals.add(arrival);
    wake();
  }

  void add(Peer peer, Link link) {
    try {
      link.register(selector);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    peer.link = link;
    peers = Arrays.copyOf(peers, peers.length + 1);
    peers[peers.length - 1] = peer;
    remote += link.isRemote() ? 1 : 0;
  }

  void remove(Peer peer) {
    Link link = peer.link;
    if (link != null) {
      link.close();
      peer.link = null;
      peers = Arrays.stream(peers).filter(other -> other != peer).toArray(Peer[]::new);
      remote -= link.isRemote() ? 1 : 0;
    }
  }

  /**
   * Takes on new links, gives each peer a turn, and says whether anything moved.
   *
   * @param sockets whether to spend a system call on looking at them
   */
  boolean sweep(boolean sockets) {
    if (sockets) {
      select(0);
    }
    boolean moved = false;
    for (Arrival arrival = arrivals.poll(); arrival != null; arrival = arrivals.poll()) {
      adopt(named.apply(arrival.peer()), arrival);
      moved = true;
    }
    for (Peer peer : peers) {
      moved |= peer.pump(false);
    }
    return moved;
  }

  void alarm(boolean on) {
    for (Peer peer : peers) {
      requireNonNull(peer.link).alarm(on);
    }
  }

  /** Reads the sockets that have something, after waiting up to this long for one. */
  void select(long millis) {
    try {
      if (millis == 0) {
        selector.selectNow(Wires::fill);
      } else {
        selector.select(Wires::fill, millis);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Cuts a {@link #select} short. Any thread may call this. */
  void wake() {
    selector.wakeup();
  }

  private void adopt(Peer peer, Arrival arrival) {
    boolean awaited = peer.link == null && peer.loss == null;
    if (arrival instanceof Arrival.Linked linked) {
      if (awaited) {
        add(peer, linked.link());
      } else {
        linked.link().close();
      }
    } else if (awaited && arrival instanceof Arrival.Failed failed) {
      peer.lose(
          failed.fate() == Arrival.Fate.LEFT
              ? Peer.CLOSED
              : "has ended or cannot be reached (" + failed.reason() + ")",
          failed.fate() == Arrival.Fate.DIED);
    }
  }

  private static void fill(SelectionKey key) {
    ((Link) key.attachment()).fill();
  }
}
