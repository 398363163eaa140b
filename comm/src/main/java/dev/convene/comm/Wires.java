package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.link.Link;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.List;

/** The peers that have a link, and the selector over their sockets. */
final class Wires {
  private final Selector selector;

  /** Replaced, not changed, since a peer can be lost in the middle of a pass. */
  private Peer[] peers = {};

  private int remote;

  Wires() throws IOException {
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

  /** Moves what can be moved without reading a socket. */
  boolean pump() {
    boolean moved = false;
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

  private static void fill(SelectionKey key) {
    ((Link) key.attachment()).fill();
  }
}
