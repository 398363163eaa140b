package dev.convene.comm.link;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.comm.link.Handshake.Hello;
import dev.convene.comm.link.Handshake.Reply;
import dev.convene.comm.link.SharedMemoryFile.Location;
import dev.convene.pmix.data.Proc;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(90)
class HandshakeTest {
  private final byte[] secret = Handshake.random(Handshake.SECRET);
  private final Hello hello =
      new Hello(new Proc("job", 3), new Location("/proc/1/fd/9", "name", 4));

  @AutoClose private SocketChannel caller;
  @AutoClose private SocketChannel callee;

  @BeforeEach
  void connect() throws IOException {
    try (ServerSocketChannel listener = ServerSocketChannel.open()) {
      listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      caller = SocketChannel.open(listener.getLocalAddress());
      callee = listener.accept();
    }
  }

  @Test
  void ranksThatShareTheSecretConnect() throws Exception {
    Future<Reply> call = call(secret);
    Handshake handshake = new Handshake(callee, secret);
    assertThat(handshake.readHello()).isEqualTo(hello);
    handshake.reply(Reply.RINGS);
    assertThat(call.get()).isEqualTo(Reply.RINGS);
  }

  @Test
  void bothEndsRefuseAnotherSecret() throws IOException {
    Future<Reply> call = call(new byte[Handshake.SECRET]);
    Handshake handshake = new Handshake(callee, secret);
    assertThatThrownBy(handshake::readHello).hasMessageContaining("does not know the job's secret");
    handshake.reply(Reply.SOCKET);
    assertThatThrownBy(call::get).hasMessageContaining("does not know the job's secret");
  }

  @Test
  void anotherProtocolIsRefusedAtOnce() throws IOException {
    caller.write(ByteBuffer.wrap("GET / HTTP/1.1\r\n".getBytes(US_ASCII)));
    assertThatThrownBy(new Handshake(callee, secret)::readHello).hasMessageContaining("protocol");
  }

  /** Its collectives have other signatures. The greeting is a length, a version and a nonce. */
  @Test
  void aRankOfTheFirstReleaseIsRefused() throws IOException {
    callee.write(ByteBuffer.allocate(24).putInt(20).putInt(0x43564c01).clear());
    callee.shutdownOutput();
    assertThatThrownBy(call(secret)::get).hasMessageContaining("not a rank of this version");
  }

  @Test
  void onlyTheOwnerCanOpenSharedMemoryAndOnlyUnderItsName() throws IOException {
    try (SharedMemoryFile file = SharedMemoryFile.create(2).orElseThrow()) {
      Location location = file.location();
      assertThat(Files.getPosixFilePermissions(Path.of(location.path())))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      assertThat(location.map()).isPresent();
      assertThat(new Location(location.path(), "another", location.bulk()).map()).isEmpty();
    }
  }

  private Future<Reply> call(byte[] known) {
    FutureTask<Reply> call = new FutureTask<>(() -> new Handshake(caller, known).initiate(hello));
    Thread.ofPlatform().daemon().start(call);
    return call;
  }
}
