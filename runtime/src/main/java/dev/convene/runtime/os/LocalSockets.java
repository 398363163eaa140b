package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Loopback and Unix sockets on an event loop, which serve only this process's user. */
public final class LocalSockets implements Sockets {
  private static final int AF_INET = Libc.constant("AF_INET");
  private static final int AF_UNIX = Libc.constant("AF_UNIX");
  private static final byte[] LOOPBACK = {127, 0, 0, 1};
  private static final Duration ACCEPT_RETRY = Duration.ofMillis(100);
  private static final Duration OWNER_RETRY = Duration.ofMillis(5);

  private final EventLoop loop;
  private final long user = Integer.toUnsignedLong(Libc.geteuid());
  private final byte[] outgoing = new byte[1 << 16];
  private final SocketOwners owners;
  private final List<ListeningSocket> listeners = new ArrayList<>();

  public LocalSockets(EventLoop loop) {
    this.loop = loop;
    owners = new SocketOwners(loop.workers());
  }

  @Override
  public Listener listen(Consumer<Connection> accepted, Consumer<String> warnings) {
    int socket = Libc.must("socket", Libc.socket(AF_INET));
    Libc.must("bind", Libc.attachInet(socket, true, endpoint(LOOPBACK, 0)));
    return new ListeningSocket(
        socket, SocketOwners.port(Libc.endpoint(socket, false)), accepted, warnings);
  }

  @Override
  public Listener listen(String path, Consumer<Connection> accepted, Consumer<String> warnings)
      throws JobException {
    return new ListeningSocket(unixSocket(path, /* listening= */ true), 0, accepted, warnings);
  }

  @Override
  public void connect(
      byte[] address, int port, Consumer<Connection> connected, Consumer<String> failed) {
    if (address[0] != 127) {
      throw new IllegalArgumentException("the address is not on loopback");
    }
    int socket = Libc.must("socket", Libc.socket(AF_INET));
    int result = Libc.attachInet(socket, false, endpoint(address, port));
    if (result < 0 && result != -Errno.EINPROGRESS) {
      Descriptors.close(socket);
      loop.soon(() -> failed.accept(Errno.describe(result)));
      return;
    }
    loop.watch(socket, EventLoop.WRITABLE, () -> finishConnect(socket, connected, failed));
  }

  @Override
  public Connection connect(String path) throws JobException {
    int socket = unixSocket(path, /* listening= */ false);
    if (Libc.peerUid(socket) != user) {
      Descriptors.close(socket);
      throw new JobException("it is another user's");
    }
    return new SocketConnection(loop, socket, false, outgoing);
  }

  /** A port of 127.0.0.1 that is free now, for another process to listen on. */
  static int freePort() {
    int socket = Libc.must("socket", Libc.socket(AF_INET));
    try {
      Libc.must("bind", Libc.attachInet(socket, true, endpoint(LOOPBACK, 0)));
      return SocketOwners.port(Libc.endpoint(socket, false));
    } finally {
      Descriptors.close(socket);
    }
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
    int error = Libc.socketError(socket);
    LongConsumer found =
        owner -> {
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
        };
    if (error == 0) {
      owners.find(socket, found);
    } else {
      found.accept(SocketOwners.UNKNOWN);
    }
  }

  /** Makes a Unix socket, and calls {@code bind} or {@code connect} on it. */
  private static int unixSocket(String path, boolean listening) throws JobException {
    int socket = Libc.socket(AF_UNIX);
    if (socket < 0) {
      throw new JobException(Errno.describe(socket));
    }
    int result = Libc.attachUnix(socket, listening, RawText.encode(path));
    if (result < 0) {
      Descriptors.close(socket);
      throw new JobException(Errno.describe(result));
    }
    return socket;
  }

  private static long endpoint(byte[] address, int port) {
    return new ByteReader(address).unsigned(Integer.BYTES) << Short.SIZE | port;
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
      Libc.must("listen", Libc.listen(descriptor, 0xffff));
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
      int socket = Libc.accept(descriptor);
      if (socket == -Errno.EMFILE || socket == -Errno.ENFILE) {
        warnings.accept("cannot take a connection yet: " + Errno.describe(socket));
        loop.unwatch(descriptor);
        loop.after(ACCEPT_RETRY, this::watch);
      } else if (socket >= 0 && port == 0) {
        admit(socket, Libc.peerUid(socket));
      } else if (socket >= 0) {
        owners.find(socket, owner -> admit(socket, owner));
      }
    }

    private void admit(int socket, long owner) {
      if (owner == user && listeners.contains(this)) {
        accepted.accept(new SocketConnection(loop, socket, port != 0, outgoing));
        return;
      }
      Descriptors.close(socket);
      if (owner != user) {
        warnings.accept(
            owner >= 0
                ? "refused a connection from user " + owner + "; only the job's own user is served"
                : "refused a connection whose owner Linux could not name; it may have closed already");
      }
    }
  }
}
