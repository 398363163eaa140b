package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/**
 * One end of a connection between a caller and a pool. Each first says its version. Sending never
 * blocks, so a peer that has stalled holds up nobody else; what waits for it is bounded by its
 * jobs' windows.
 */
final class ControlConnection<I, O> {
  private static final String VERSION =
      NodeAddress.release()
          + "+"
          + Integer.toHexString(
              RecordCodec.fingerprint(ControlRequest.class, ControlResponse.class));
  private static final int MAX_FRAME = 128 << 20;
  private static final String TOO_LONG =
      "a message is over the limit of " + (MAX_FRAME >> 20) + " MiB";

  private interface Parcel {
    void writeTo(DataOutputStream out) throws IOException;
  }

  private final SocketChannel socket;
  private final Class<I> incoming;
  private final Class<O> outgoing;
  private final DataInputStream in;
  private final BlockingQueue<Parcel> queue = new LinkedBlockingQueue<>();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private volatile boolean foreign;

  ControlConnection(SocketChannel socket, Class<I> incoming, Class<O> outgoing) {
    this.socket = socket;
    this.incoming = incoming;
    this.outgoing = outgoing;
    in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(socket), 1 << 16));
    queue.add(out -> out.writeUTF(VERSION));
    Thread.ofPlatform().name("convene-line-out").daemon().start(this::write);
  }

  /** Reads until the connection ends, and says why it did. */
  String read(Consumer<I> received) {
    try {
      String theirs = in.readUTF();
      if (!theirs.equals(VERSION)) {
        foreign = true;
        flushed().join();
        return "it runs Convene " + RawText.printable(theirs) + ", but this is " + VERSION;
      }
      while (true) {
        int length = in.readInt();
        if (length < 0 || length > MAX_FRAME) {
          return TOO_LONG;
        }
        received.accept(RecordCodec.decode(incoming, new ByteReader(in.readNBytes(length))));
      }
    } catch (IOException | MalformedException e) {
      return "its process has ended";
    } finally {
      close();
    }
  }

  /** Whether the other end has turned out to be of another version, and so has heard nothing. */
  boolean isForeign() {
    return foreign;
  }

  /** If the message is too long, the other end says so and hangs up. */
  void send(O message) {
    post(out -> frame(out, RecordCodec.encode(outgoing, message)));
  }

  /** If the message is too long, {@code refused} hears so in its place, and the line stays open. */
  void send(O message, Consumer<String> refused) {
    post(
        out -> {
          byte[] bytes = RecordCodec.encode(outgoing, message);
          if (bytes.length > MAX_FRAME) {
            refused.accept(TOO_LONG);
          } else {
            frame(out, bytes);
          }
        });
  }

  /** Completes when all that was sent has been written, or never can be. */
  CompletableFuture<Object> flushed() {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    queue.add(
        out -> {
          out.flush();
          done.complete(true);
        });
    return CompletableFuture.anyOf(done, closed);
  }

  void close() {
    closed.complete(true);
    queue.add(DataOutputStream::flush);
    try {
      socket.close();
    } catch (IOException expected) {
      // The descriptor is free all the same.
    }
  }

  private void post(Parcel parcel) {
    if (!closed.isDone()) {
      queue.add(parcel);
    }
  }

  private static void frame(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private void write() {
    DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(socket), 1 << 16));
    try {
      while (!closed.isDone()) {
        queue.take().writeTo(out);
        if (queue.isEmpty()) {
          out.flush();
        }
      }
    } catch (IOException | InterruptedException e) {
      // The reader finds the same, after all that came before it.
      closed.complete(true);
    }
  }
}
