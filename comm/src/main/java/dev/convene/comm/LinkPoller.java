package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.link.ConnectResult;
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

/** Polls the peers that have a link, and owns the selector over their sockets. */
final class LinkPoller {
  private final Selector selector;
  private final Function<Proc, Peer> peerByName;
  private final Queue<ConnectResult> results = new ConcurrentLinkedQueue<>();

  /** Copied on each change, since a peer can be lost while {@link #pollAll} iterates. */
  private Peer[] peers = {};

  private int remote;

  LinkPoller(Selector selector, Function<Proc, Peer> peerByName) {
    this.peerByName = peerByName;
    this.selector = selector;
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

  /**
   * Queues the result of a connection for the next poll. Any thread may call this, without the
   * lock.
   */
  void submit(ConnectResult result) {
    results.add(result);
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
   * Adds the new links and polls each peer once. Returns whether anything moved.
   *
   * @param sockets whether to make the system calls that read the sockets
   */
  boolean pollAll(boolean sockets) {
    if (sockets) {
      select(0);
    }
    boolean moved = false;
    for (ConnectResult result = results.poll(); result != null; result = results.poll()) {
      apply(peerByName.apply(result.peer()), result);
      moved = true;
    }
    for (Peer peer : peers) {
      moved |= peer.poll(false);
    }
    return moved;
  }

  void armWakeups(boolean on) {
    for (Peer peer : peers) {
      requireNonNull(peer.link).armWakeup(on);
    }
  }

  /** Waits up to this long for a socket to be ready, and reads those that are. */
  void select(long millis) {
    try {
      if (millis == 0) {
        selector.selectNow(LinkPoller::readSocket);
      } else {
        selector.select(LinkPoller::readSocket, millis);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Ends a {@link #select} early. Any thread may call this. */
  void wake() {
    selector.wakeup();
  }

  private void apply(Peer peer, ConnectResult result) {
    boolean awaited = peer.link == null && peer.loss == null;
    if (result instanceof ConnectResult.Connected connected) {
      if (awaited) {
        add(peer, connected.link());
      } else {
        connected.link().close();
      }
    } else if (awaited && result instanceof ConnectResult.Failed failed) {
      peer.markLost(
          failed.state() == ConnectResult.PeerState.CLOSED
              ? Peer.CLOSED
              : "has ended or cannot be reached (" + failed.reason() + ")",
          failed.state() == ConnectResult.PeerState.DIED);
    }
  }

  private static void readSocket(SelectionKey key) {
    ((Link) key.attachment()).readSocket();
  }
}
