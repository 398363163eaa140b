package dev.convene.runtime.os;

import java.util.Set;

/**
 * Asks Linux, through netlink's sock_diag, which user owns the other end of a loopback connection.
 * What a PMIx client says of its user is only a claim, TCP has no {@code SO_PEERCRED}, and {@code
 * /proc/net/tcp} is 300 times slower.
 */
final class SocketOwners {
  /** In place of a user id: the socket is closed, or there is none. */
  static final long UNKNOWN = -1;

  /** In place of a user id: the socket still waits in its listener's queue. */
  static final long NOT_ACCEPTED = -2;

  private static final int AF_NETLINK = 16;
  private static final int SOCK_DGRAM = 2;
  private static final int NETLINK_SOCK_DIAG = 4;
  private static final int SOCK_DIAG_BY_FAMILY = 20;
  private static final int NLM_F_REQUEST = 1;
  private static final int IPPROTO_TCP = 6;
  private static final int HEADER = 16;
  private static final int REQUEST_SIZE = HEADER + 56;

  private static final int TCP_ESTABLISHED = 1;
  private static final int TCP_SYN_RECV = 3;

  /** Established, or half closed by a peer that still reads. */
  private static final Set<Integer> CONNECTED = Set.of(TCP_ESTABLISHED, 4, 5);

  private final int netlink =
      Libc.SOCKET.must(
          AF_NETLINK,
          SOCK_DGRAM | Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK,
          NETLINK_SOCK_DIAG);

  /** The user id of the peer. Takes both ends as {@code sockaddr_in}. */
  long of(byte[] peer, byte[] own) {
    NativeMemory message = NativeMemory.scratch().zero(REQUEST_SIZE);
    message.putInt(0, REQUEST_SIZE).putShort(4, SOCK_DIAG_BY_FAMILY).putShort(6, NLM_F_REQUEST);
    // inet_diag_req_v2: any state; the peer's port and ours; the two addresses; no cookie.
    message
        .putByte(HEADER, LocalSockets.AF_INET)
        .putByte(HEADER + 1, IPPROTO_TCP)
        .putInt(HEADER + 4, -1);
    message.put(HEADER + 8, peer, 2, 2).put(HEADER + 10, own, 2, 2);
    message.put(HEADER + 12, peer, 4, 4).put(HEADER + 28, own, 4, 4).putLong(HEADER + 48, -1);
    Libc.WRITE.must(netlink, message.address(), REQUEST_SIZE);
    Libc.READ.must(netlink, message.address(), message.size());
    if (message.getShort(4) != SOCK_DIAG_BY_FAMILY) {
      return UNKNOWN;
    }
    // inet_diag_msg. A socket that no process holds has no inode, and then its user reads as root.
    int state = message.getByte(HEADER + 1);
    if (message.getInt(HEADER + 68) == 0) {
      return state == TCP_ESTABLISHED || state == TCP_SYN_RECV ? NOT_ACCEPTED : UNKNOWN;
    }
    return CONNECTED.contains(state)
        ? Integer.toUnsignedLong(message.getInt(HEADER + 64))
        : UNKNOWN;
  }

  void close() {
    Descriptors.close(netlink);
  }
}
