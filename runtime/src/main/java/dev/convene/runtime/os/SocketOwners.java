package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Workers;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Asks Linux whose socket is at the other end of a loopback connection. What a PMIx client says of
 * its user is only a claim, and TCP has no {@code SO_PEERCRED}. The answer comes from netlink's
 * sock_diag. Where that is missing, as under gVisor or without the tcp_diag module, it comes from
 * {@code /proc/net/tcp}, which is 300 times slower, and which a worker reads.
 */
final class SocketOwners {
  /** In place of a user id: the socket is closed, or there is none. */
  static final long UNKNOWN = -1;

  /** In place of a user id: the socket still waits in its listener's queue. */
  static final long NOT_ACCEPTED = -2;

  private static final int TCP_ESTABLISHED = Libc.constant("TCP_ESTABLISHED");
  private static final int TCP_SYN_RECV = Libc.constant("TCP_SYN_RECV");
  private static final int TCP_FIN_WAIT1 = Libc.constant("TCP_FIN_WAIT1");
  private static final int TCP_FIN_WAIT2 = Libc.constant("TCP_FIN_WAIT2");

  private final int netlink = Libc.sockDiagOpen();

  private final Workers workers;

  SocketOwners(Workers workers) {
    this.workers = workers;
  }

  static int port(long endpoint) {
    return (int) endpoint & 0xffff;
  }

  /** Finds the user id of a connected socket's peer. {@code found} runs at once, or later. */
  void find(int socket, LongConsumer found) {
    long peer = Libc.endpoint(socket, true);
    long own = Libc.endpoint(socket, false);
    long[] fields = new long[3];
    if (Libc.sockDiag(netlink, peer, own, fields) == 0) {
      found.accept(owner(new TcpTable.Entry((int) fields[0], fields[1], fields[2])));
    } else {
      workers.run(() -> owner(TcpTable.find(peer, own).orElse(null)), found::accept, _ -> {});
    }
  }

  private static long owner(TcpTable.@Nullable Entry socket) {
    if (socket == null) {
      return UNKNOWN;
    }
    int state = socket.state();
    // A socket that no process holds has no inode, and then its user reads as root.
    if (socket.inode() == 0) {
      return state == TCP_ESTABLISHED || state == TCP_SYN_RECV ? NOT_ACCEPTED : UNKNOWN;
    }
    // A peer that has shut down its sending side can still read.
    boolean connected =
        state == TCP_ESTABLISHED || state == TCP_FIN_WAIT1 || state == TCP_FIN_WAIT2;
    return connected ? socket.user() : UNKNOWN;
  }

  void close() {
    Descriptors.close(netlink);
  }
}
