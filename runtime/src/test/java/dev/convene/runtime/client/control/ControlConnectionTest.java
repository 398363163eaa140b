package dev.convene.runtime.client.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.sim.SimClock;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The framing of the control protocol, with the test as the peer. */
class ControlConnectionTest {
  private static final ControlRequest STATUS = new ControlRequest.Status(7);

  private final SimClock clock = new SimClock(1);
  private final FakeSocket socket = new FakeSocket();
  private final List<ControlRequest> received = new ArrayList<>();
  private final ControlConnection<ControlRequest, ControlRequest> connection =
      new ControlConnection<>(
          clock, socket, ControlRequest.class, ControlRequest.class, received::add);

  @Test
  void theVersionGoesFirstInTheFormOfEveryRelease() throws IOException {
    connection.send(STATUS);
    runLoop();

    assertThat(socket.sent.toArray()).isEqualTo(stream(ControlConnection.VERSION, STATUS));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 1000})
  void messagesArriveHoweverTheBytesAreCut(int size) throws IOException {
    ControlRequest consumed = new ControlRequest.Consumed(8, 1L << 40);
    byte[] bytes = stream(ControlConnection.VERSION, STATUS, consumed);

    for (int at = 0; at < bytes.length; at += size) {
      socket.deliver(Arrays.copyOfRange(bytes, at, Math.min(at + size, bytes.length)));
    }

    assertThat(received).containsExactly(STATUS, consumed);
    assertThat(connection.ended()).isNotDone();
  }

  @Test
  void noMessageOfAnotherVersionIsActedOn() throws IOException {
    socket.deliver(stream("0.1.0+abc", STATUS));

    assertThat(received).isEmpty();
    assertThat(socket.closed).isTrue();
    assertThat(connection.isOtherVersion()).isTrue();
    assertThat(connection.ended())
        .isCompletedWithValue(
            "it runs Convene 0.1.0+abc, but this is " + ControlConnection.VERSION);
  }

  @ParameterizedTest
  @ValueSource(ints = {ControlConnection.MAX_FRAME + 1, -1})
  void anOversizedFrameIsRefusedByItsHeader(int length) throws IOException {
    socket.deliver(new ByteWriter().bytes(stream(ControlConnection.VERSION)).i32(length).toArray());

    assertThat(connection.ended()).isCompletedWithValue("a message is over the limit of 128 MiB");
  }

  @Test
  void anOversizedMessageIsNotSentAndTheConnectionStaysOpen() throws IOException {
    List<String> refusals = new ArrayList<>();

    connection.send(
        new ControlRequest.Input(1, new byte[ControlConnection.MAX_FRAME]), refusals::add);
    connection.send(STATUS, refusals::add);
    runLoop();

    assertThat(refusals).containsExactly("a message is over the limit of 128 MiB");
    assertThat(socket.sent.toArray()).isEqualTo(stream(ControlConnection.VERSION, STATUS));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aMalformedMessageEndsTheConnection(int length) throws IOException {
    ByteWriter bytes = new ByteWriter().bytes(stream(ControlConnection.VERSION));

    socket.deliver(bytes.i32(length).bytes(new byte[length]).toArray());

    assertThat(received).isEmpty();
    assertThat(socket.closed).isTrue();
  }

  @Test
  void aFlushWaitsForTheSocketOrForItsEnd() {
    CompletableFuture<Object> first = connection.flushed();
    CompletableFuture<Object> second = connection.flushed();
    runLoop();
    assertThat(first).isNotDone();

    socket.whenSent.run();
    CompletableFuture<Object> third = connection.flushed();
    runLoop();
    assertThat(first).isDone();
    assertThat(second).isDone();
    assertThat(third).isNotDone();

    socket.deliver(null);
    assertThat(third).isDone();
    assertThat(connection.ended()).isCompletedWithValue("its process has ended");
  }

  /** Written with the JDK's streams, as release 0.1.0 does. */
  static byte[] stream(String version, ControlRequest... requests) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeUTF(version);
    for (ControlRequest request : requests) {
      byte[] body = RecordCodec.encode(ControlRequest.class, request);
      out.writeInt(body.length);
      out.write(body);
    }
    return bytes.toByteArray();
  }

  private void runLoop() {
    clock.run(Duration.ZERO);
  }

  private static final class FakeSocket implements Connection {
    final ByteWriter sent = new ByteWriter();
    Runnable whenSent;
    boolean closed;
    private Runnable ready;
    private byte[] next;

    /** Null is the end of the stream. */
    void deliver(byte[] bytes) {
      next = bytes;
      ready.run();
    }

    @Override
    public void watch(Runnable callback) {
      ready = callback;
    }

    @Override
    public void pause() {
      ready = null;
    }

    @Override
    public byte[] read() {
      return next;
    }

    @Override
    public void close() {
      closed = true;
    }

    @Override
    public void send(byte[] bytes) {
      sent.bytes(bytes);
    }

    @Override
    public long unsent() {
      return sent.size();
    }

    @Override
    public void whenSent(Runnable work) {
      whenSent = work;
    }
  }
}
