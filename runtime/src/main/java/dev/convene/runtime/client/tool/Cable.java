package dev.convene.runtime.client.tool;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.wire.Header;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The connection to one tool. One thread reads it; any may send, and none waits for the tool. */
final class Cable {
  private static final int HANDSHAKE_MILLIS = 60_000;
  private static final int MAX_UNSENT = 1 << 20;
  private static final Duration FAREWELL = Duration.ofSeconds(2);

  /** A message. */
  @SuppressWarnings("ArrayRecordComponent")
  record Letter(int tag, byte[] body) {}

  private final Socket socket;
  private final DataInputStream in;
  private final AtomicLong unsent = new AtomicLong();
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().name("convene-tool-writer").daemon().factory());

  /** Reads have a time limit until {@link #settle}. */
  Cable(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(HANDSHAKE_MILLIS);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  void settle() throws IOException {
    socket.setSoTimeout(0);
  }

  byte[] read(int size) throws IOException {
    byte[] bytes = in.readNBytes(size);
    if (bytes.length < size) {
      throw new EOFException("it has closed the connection");
    }
    return bytes;
  }

  /** A tool that does not take its answers is asked for no more questions. */
  Letter receive() throws IOException {
    if (unsent.get() > MAX_UNSENT) {
      CompletableFuture<Boolean> drained = new CompletableFuture<>();
      whenSent(() -> drained.complete(true));
      drained.join();
    }
    Header header = Header.read(read(Header.SIZE));
    return new Letter(header.tag(), read(header.length()));
  }

  void send(int tag, byte[] body) {
    write(new ByteWriter().bytes(new Header(tag, body.length).toArray(0)).bytes(body).toArray());
  }

  void write(byte[] bytes) {
    unsent.addAndGet(bytes.length);
    whenSent(
        () -> {
          try {
            socket.getOutputStream().write(bytes);
          } catch (IOException e) {
            cut();
          }
          unsent.addAndGet(-bytes.length);
        });
  }

  /** Runs an action once all that was sent before has been written, or never can be. */
  void whenSent(Runnable action) {
    try {
      writer.execute(action);
    } catch (RejectedExecutionException closed) {
      action.run();
    }
  }

  /** Gives the tool a moment to take what is left, and hangs up. */
  void close() {
    writer.shutdown();
    try {
      writer.awaitTermination(FAREWELL.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    cut();
  }

  private void cut() {
    try {
      socket.close();
    } catch (IOException expected) {
      // The descriptor is free all the same.
    }
  }
}
