package dev.convene.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.job.JobException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real sockets, with the event loop on the test's thread. */
class LocalSocketsTest {
  private static final byte[] LOOPBACK = {127, 0, 0, 1};

  private final EventLoop loop = new EventLoop();
  private final LocalSockets sockets = new LocalSockets(loop);
  private final List<String> problems = new ArrayList<>();
  private final ByteWriter received = new ByteWriter();

  @AfterEach
  void close() {
    sockets.close();
    loop.close();
  }

  @Test
  void eachListenerGetsItsOwnConnections() {
    Sockets.Listener first = sockets.listen(peer -> sendAndClose(peer, (byte) 1), this::stopWith);
    Sockets.Listener second = sockets.listen(peer -> sendAndClose(peer, (byte) 2), this::stopWith);
    first.close();
    sockets.connect(LOOPBACK, second.port(), this::greetAndRead, this::stopWith);
    run();
    assertThat(problems).isEmpty();
    assertThat(received.toArray()).containsExactly(2);
  }

  @Test
  void aClosedListenerRefuses() {
    Sockets.Listener listener = sockets.listen(Connection::close, this::stopWith);
    listener.close();
    sockets.connect(LOOPBACK, listener.port(), this::greetAndRead, this::stopWith);
    run();
    assertThat(problems).containsExactly("connection refused");
  }

  @Test
  void aConnectionThatIsNeverAcceptedFailsWhenItsListenerCloses() throws IOException {
    ServerSocket listener = new ServerSocket(0, 1, InetAddress.getByAddress(LOOPBACK));
    sockets.connect(LOOPBACK, listener.getLocalPort(), this::greetAndRead, this::stopWith);
    // Queued work runs after the turn's events, so the owner has been asked for by then.
    loop.soon(
        () -> {
          try {
            listener.close();
          } catch (IOException e) {
            throw new AssertionError(e);
          }
        });
    run();
    assertThat(problems).containsExactly("connection reset by peer");
  }

  @Test
  void aUnixSocketCarriesMoreThanItsBufferHolds(@TempDir Path folder) throws JobException {
    byte[] bytes = new byte[3 << 20];
    new Random(1).nextBytes(bytes);
    String path = folder + "/socket";
    sockets.listen(path, peer -> sendAndClose(peer, bytes), this::stopWith);
    greetAndRead(sockets.connect(path));
    run();
    assertThat(problems).isEmpty();
    assertThat(received.toArray()).isEqualTo(bytes);
  }

  @Test
  void aUnixSocketSaysWhyItCannotBeUsed(@TempDir Path folder) throws JobException {
    String path = folder + "/socket";
    assertThatThrownBy(() -> sockets.connect(path)).hasMessage("no such file or directory");
    sockets.listen(path, Connection::close, this::stopWith).close();
    assertThatThrownBy(() -> sockets.connect(path)).hasMessage("connection refused");
    assertThatThrownBy(() -> sockets.listen(path, Connection::close, this::stopWith))
        .hasMessage("address already in use");
  }

  /** Waits for the peer's first byte, so that the peer can still find this end's owner. */
  private static void sendAndClose(Connection connection, byte... bytes) {
    connection.watch(
        () -> {
          connection.read();
          connection.pause();
          connection.send(bytes);
          connection.whenSent(connection::close);
        });
  }

  private void greetAndRead(Connection connection) {
    connection.send(new byte[1]);
    connection.watch(
        () -> {
          byte[] bytes = connection.read();
          if (bytes == null) {
            connection.close();
            loop.stop();
          } else {
            received.bytes(bytes);
          }
        });
  }

  private void stopWith(String problem) {
    problems.add(problem);
    loop.stop();
  }

  private void run() {
    loop.after(Duration.ofMinutes(1), () -> stopWith("the test hangs"));
    loop.run();
  }
}
