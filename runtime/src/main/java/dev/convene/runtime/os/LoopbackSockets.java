package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** A listener on 127.0.0.1 that turns other users away before it reads a byte of theirs. */
final class LoopbackSockets implements Sockets {
  static final int AF_INET = 2;

  private static final int SOCK_STREAM = 1;
  private static final int FLAGS = Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK;
  private static final int ADDRESS_SIZE = 16;
  private static final Duration RETRY = Duration.ofMillis(100);

  private final EventLoop loop;
  private final int listener = Libc.SOCKET.must(AF_INET, SOCK_STREAM | FLAGS, 0);
  private final int user = Libc.GETEUID.must();
  private final NativeMemory outgoing = new NativeMemory(1 << 16);
  private final SocketOwners owners = new SocketOwners();

  LoopbackSockets(EventLoop loop) {
    this.loop = loop;
  }

  @Override
  public int listen(Consumer<Connection> accepted, Consumer<String> trouble) {
    NativeMemory address = addressRoom().putShort(0, AF_INET).putByte(4, 127).putByte(7, 1);
    Libc.BIND.must(listener, address.address(), ADDRESS_SIZE);
    Libc.LISTEN.must(listener, 0xffff);
    Libc.GETSOCKNAME.must(listener, address.address(), address.address(ADDRESS_SIZE));
    byte[] own = address.get(0, ADDRESS_SIZE);
    watch(own, accepted, trouble);
    return (int) new ByteReader(Arrays.copyOfRange(own, 2, 4)).unsigned(2);
  }

  void close() {
    Descriptors.close(listener);
    owners.close();
  }

  private void watch(byte[] own, Consumer<Connection> accepted, Consumer<String> trouble) {
    loop.watch(listener, EventLoop.READABLE, () -> accept(own, accepted, trouble));
  }

  private void accept(byte[] own, Consumer<Connection> accepted, Consumer<String> trouble) {
    NativeMemory peer = addressRoom();
    int socket = Libc.ACCEPT4.call(listener, peer.address(), peer.address(ADDRESS_SIZE), FLAGS);
    if (socket == -Errno.EMFILE || socket == -Errno.ENFILE) {
      trouble.accept("cannot take a connection yet: " + Errno.describe(socket));
      loop.unwatch(listener);
      loop.after(RETRY, () -> watch(own, accepted, trouble));
    } else if (socket >= 0) {
      OptionalInt owner = owners.of(peer.get(0, ADDRESS_SIZE), own);
      if (owner.isPresent() && owner.getAsInt() == user) {
        accepted.accept(new SocketConnection(loop, socket, outgoing));
      } else {
        Descriptors.close(socket);
        trouble.accept(
            owner.isPresent()
                ? "refused a connection from user "
                    + Integer.toUnsignedString(owner.getAsInt())
                    + "; only the job's own user is served"
                : "refused a connection whose owner Linux could not name; it may have closed already");
      }
    }
  }

  /** A {@code sockaddr_in}, followed by its length. */
  private static NativeMemory addressRoom() {
    return NativeMemory.scratch().zero(ADDRESS_SIZE).putInt(ADDRESS_SIZE, ADDRESS_SIZE);
  }
}
