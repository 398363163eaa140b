package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Loopback and Unix sockets on an event loop, which serve only this process's user. */
public final class LocalSockets implements Sockets {
  static final int AF_INET = 2;

  private static final int AF_UNIX = 1;
  private static final int SOCK_STREAM = 1;
  private static final int FLAGS = Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK;
  private static final int SOL_SOCKET = 1;
  private static final int SO_ERROR = 4;
  private static final int SO_PEERCRED = 17;
  private static final int INET_ADDRESS_SIZE = 16;
  private static final Duration ACCEPT_RETRY = Duration.ofMillis(100);
  private static final Duration OWNER_RETRY = Duration.ofMillis(5);

  private final EventLoop loop;
  private final long user = Integer.toUnsignedLong(Libc.GETEUID.must());
  private final NativeMemory outgoing = new NativeMemory(1 << 16);
  private final SocketOwners owners = new SocketOwners();
  private final List<ListeningSocket> listeners = new ArrayList<>();

  public LocalSockets(EventLoop loop) {
    this.loop = loop;
  }

  @Override
  public Listener listen(Consumer<Connection> accepted, Consumer<String> warnings) {
    int socket = Libc.SOCKET.must(AF_INET, SOCK_STREAM | FLAGS, 0);
    Libc.BIND.must(socket, inetAddress(new byte[] {127, 0, 0, 1}, 0), INET_ADDRESS_SIZE);
    byte[] own = addressOf(socket, Libc.GETSOCKNAME);
    return new ListeningSocket(socket, (own[2] & 0xff) << 8 | (own[3] & 0xff), accepted, warnings);
  }

  @Override
  public Listener listen(String path, Consumer<Connection> accepted, Consumer<String> warnings)
      throws JobException {
    return new ListeningSocket(unixSocket(Libc.BIND, path), 0, accepted, warnings);
  }

  @Override
  public void connect(
      byte[] address, int port, Consumer<Connection> connected, Consumer<String> failed) {
    if (address[0] != 127) {
      throw new IllegalArgumentException("the address is not on loopback");
    }
    int socket = Libc.SOCKET.must(AF_INET, SOCK_STREAM | FLAGS, 0);
    int result = Libc.CONNECT.call(socket, inetAddress(address, port), INET_ADDRESS_SIZE);
    if (result < 0 && result != -Errno.EINPROGRESS) {
      Descriptors.close(socket);
      loop.soon(() -> failed.accept(Errno.describe(result)));
      return;
    }
    loop.watch(socket, EventLoop.WRITABLE, () -> finishConnect(socket, connected, failed));
  }

  @Override
  public Connection connect(String path) throws JobException {
    int socket = unixSocket(Libc.CONNECT, path);
    if (unixOwner(socket) != user) {
      Descriptors.close(socket);
      throw new JobException("it is another user's");
    }
    return new SocketConnection(loop, socket, false, outgoing);
  }

  /** Closes the listeners that are still open. Call it before the loop is closed. */
  public void close() {
    while (!listeners.isEmpty()) {
      listeners.getLast().close();
    }
    owners.close();
  }

  /** A TCP socket has no owner until it is accepted, and no event says when, so this polls. */
  private void finishConnect(int socket, Consumer<Connection> connected, Consumer<String> failed) {
    loop.unwatch(socket);
    int error = option(socket, SO_ERROR).getInt(0);
    long owner = error == 0 ? tcpOwner(socket) : SocketOwners.UNKNOWN;
    if (owner == SocketOwners.NOT_ACCEPTED) {
      loop.after(OWNER_RETRY, () -> finishConnect(socket, connected, failed));
    } else if (owner == user) {
      connected.accept(new SocketConnection(loop, socket, true, outgoing));
    } else {
      Descriptors.close(socket);
      failed.accept(
          owner >= 0
              ? "it is another user's"
              : Errno.describe(error == 0 ? Errno.ECONNRESET : error));
    }
  }

  private long tcpOwner(int socket) {
    return owners.of(addressOf(socket, Libc.GETPEERNAME), addressOf(socket, Libc.GETSOCKNAME));
  }

  /** The second field of {@code struct ucred}. */
  private static long unixOwner(int socket) {
    return Integer.toUnsignedLong(option(socket, SO_PEERCRED).getInt(4));
  }

  private static NativeMemory option(int socket, int name) {
    NativeMemory value = NativeMemory.scratch().putInt(16, 16);
    Libc.GETSOCKOPT.must(socket, SOL_SOCKET, name, value.address(), value.address(16));
    return value;
  }

  /** Makes a Unix socket, and calls {@code bind} or {@code connect} on it. */
  private static int unixSocket(Libc function, String path) throws JobException {
    int socket = Libc.SOCKET.call(AF_UNIX, SOCK_STREAM | FLAGS, 0);
    if (socket < 0) {
      throw new JobException(Errno.describe(socket));
    }
    byte[] name = RawText.encode(path);
    NativeMemory address = NativeMemory.scratch().putShort(0, AF_UNIX).put(2, name, 0, name.length);
    int result = function.call(socket, address.address(), 2 + name.length);
    if (result < 0) {
      Descriptors.close(socket);
      throw new JobException(Errno.describe(result));
    }
    return socket;
  }

  /** Writes a {@code sockaddr_in} to the scratch memory, and returns where it is. */
  private static long inetAddress(byte[] host, int port) {
    NativeMemory address = NativeMemory.scratch().zero(INET_ADDRESS_SIZE).putShort(0, AF_INET);
    return address.putByte(2, port >> 8).putByte(3, port).put(4, host, 0, 4).address();
  }

  /** One end of a TCP socket, as a {@code sockaddr_in}. It is zero if the peer has reset. */
  private static byte[] addressOf(int socket, Libc function) {
    NativeMemory address =
        NativeMemory.scratch().zero(INET_ADDRESS_SIZE).putInt(INET_ADDRESS_SIZE, INET_ADDRESS_SIZE);
    function.call(socket, address.address(), address.address(INET_ADDRESS_SIZE));
    return address.get(0, INET_ADDRESS_SIZE);
  }

  private final class ListeningSocket implements Listener {
    private final int descriptor;
    private final int port;
    private final Consumer<Connection> accepted;
    private final Consumer<String> warnings;

    ListeningSocket(
        int descriptor, int port, Consumer<Connection> accepted, Consumer<String> warnings) {
      this.descriptor = descriptor;
      this.port = port;
      this.accepted = accepted;
      this.warnings = warnings;
      Libc.LISTEN.must(descriptor, 0xffff);
      listeners.add(this);
      watch();
    }

    @Override
    public int port() {
      return port;
    }

    @Override
    public void close() {
      if (listeners.remove(this)) {
        loop.unwatch(descriptor);
        Descriptors.close(descriptor);
      }
    }

    private void watch() {
      if (listeners.contains(this)) {
        loop.watch(descriptor, EventLoop.READABLE, this::accept);
      }
    }

    private void accept() {
      int socket = Libc.ACCEPT4.call(descriptor, 0, 0, FLAGS);
      if (socket == -Errno.EMFILE || socket == -Errno.ENFILE) {
        warnings.accept("cannot take a connection yet: " + Errno.describe(socket));
        loop.unwatch(descriptor);
        loop.after(ACCEPT_RETRY, this::watch);
      } else if (socket >= 0) {
        long owner = port == 0 ? unixOwner(socket) : tcpOwner(socket);
        if (owner == user) {
          accepted.accept(new SocketConnection(loop, socket, port != 0, outgoing));
        } else {
          Descriptors.close(socket);
          warnings.accept(
              owner >= 0
                  ? "refused a connection from user "
                      + owner
                      + "; only the job's own user is served"
                  : "refused a connection whose owner Linux could not name; it may have closed already");
        }
      }
    }
  }
}
