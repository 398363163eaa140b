package dev.convene.runtime.launch.link;

import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Bounds the number and the age of the connections to a rendezvous.
 *
 * <p>When all places are taken, the address with the most connections loses its oldest. So a flood
 * from one address closes only its own. A connection that is its address's only one keeps its place
 * for {@link #MIN_TIME}, so that a thousand hosts which call at once do not push each other out.
 * They wait in the kernel's backlog.
 */
final class OpenConnections {
  static final int MAX = 64;

  private static final Duration MIN_TIME = Duration.ofSeconds(1);

  private final Duration limit;

  /** When each was accepted, the oldest first. One counts until its thread has let go of it. */
  private final Map<Socket, Long> open = new LinkedHashMap<>();

  OpenConnections(Duration limit) {
    this.limit = limit;
  }

  /** Waits until there is a place for a connection, which {@link #remove} must give back. */
  synchronized void add(Socket socket) throws InterruptedException {
    while (open.size() >= MAX) {
      if (open.keySet().stream().noneMatch(Socket::isClosed)) {
        closeOne();
      }
      TimeUnit.NANOSECONDS.timedWait(this, MIN_TIME.toNanos() / 10);
    }
    open.put(socket, System.nanoTime());
  }

  synchronized void remove(Socket socket) {
    EncryptedSocket.close(socket);
    open.remove(socket);
    notifyAll();
  }

  synchronized void closeOverdue() {
    open.keySet().stream()
        .takeWhile(socket -> isOlder(socket, limit))
        .forEach(EncryptedSocket::close);
  }

  /** Lets the calls end, for a short time, and closes those that have not. */
  synchronized void finish() throws InterruptedException {
    long deadline = System.nanoTime() + MIN_TIME.toNanos() / 4;
    while (!open.isEmpty() && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    open.keySet().forEach(EncryptedSocket::close);
  }

  private void closeOne() {
    Map<InetAddress, Integer> counts = new HashMap<>();
    open.keySet().forEach(socket -> counts.merge(socket.getInetAddress(), 1, Integer::sum));
    int most = counts.values().stream().max(Integer::compare).orElseThrow();
    open.keySet().stream()
        .filter(socket -> counts.getOrDefault(socket.getInetAddress(), 0) == most)
        .findFirst()
        .filter(oldest -> most > 1 || isOlder(oldest, MIN_TIME))
        .ifPresent(EncryptedSocket::close);
  }

  private boolean isOlder(Socket socket, Duration age) {
    return System.nanoTime() - open.getOrDefault(socket, 0L) >= age.toNanos();
  }
}
