package dev.convene.runtime.client.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.os.Threads;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One end of a control connection, which receives messages of type {@code I} and sends those of
 * type {@code O}.
 *
 * <p>Each end first sends its version: a 2-byte length and the text. That form must never change,
 * so that any two releases can tell the user that they differ. Each later frame is a 4-byte length
 * and one encoded message.
 *
 * <p>Any thread may send. Sending never blocks, so a stalled peer delays nobody else. The output
 * windows of the peer's jobs bound what is queued for it.
 */
final class ControlConnection<I, O> {
  static final String VERSION = RecordCodec.version("81d7a1ff");
  static final int MAX_FRAME = 128 << 20;

  /** A message takes its frame, and about twice that once it is decoded. */
  private static final int COPIES = 3;

  private static final String TOO_LONG =
      "a message is over the limit of " + (MAX_FRAME >> 20) + " MiB";
  private static final String PEER_ENDED = "its process has ended";

  private final Clock loop;
  private final Connection socket;
  private final Class<I> incoming;
  private final Class<O> outgoing;
  private final Consumer<I> received;
  private final CompletableFuture<String> ended = new CompletableFuture<>();
  private volatile boolean otherVersion;

  // The length or the body that is being read, and what to do with it when it is whole.
  private byte[] part = new byte[Short.BYTES];
  private int filled;
  private Consumer<byte[]> whenWhole =
      length -> expect(ByteBuffer.wrap(length).getChar(), this::checkVersion);

  private CompletableFuture<Boolean> drained = new CompletableFuture<>();

  private MemoryBudget.Account memory = new MemoryBudget(Long.MAX_VALUE / 4).account();
  private Runnable whenShort = () -> {};
  private boolean refusing;
  private long counted;
  private int lastLength;

  /** Call it on the loop, where {@code received} runs too. */
  ControlConnection(
      Clock loop, Connection socket, Class<I> incoming, Class<O> outgoing, Consumer<I> received) {
    this.loop = loop;
    this.socket = socket;
    this.incoming = incoming;
    this.outgoing = outgoing;
    this.received = received;
    byte[] version = VERSION.getBytes(UTF_8);
    socket.send(new ByteWriter().integer(version.length, Short.BYTES).bytes(version).toArray());
    socket.watch(() -> guarded(this::read));
  }

  /**
   * Counts incoming messages. One that finds no room runs {@code refuse}, and ends the connection.
   */
  void drawOn(MemoryBudget.Account account, Runnable refuse) {
    memory = account;
    whenShort = refuse;
  }

  /** The length of the message that is being handled. */
  int lastLength() {
    return lastLength;
  }

  /** Completes on the loop when the connection is closed, with the reason. */
  CompletableFuture<String> ended() {
    return ended;
  }

  /** Whether the peer is of another version, and so has acted on no message. */
  boolean isOtherVersion() {
    return otherVersion;
  }

  /** If the message is too long, the peer reports that and closes the connection. */
  void send(O message) {
    post(() -> sendFrame(RecordCodec.encode(outgoing, message)));
  }

  /** If the message is too long, {@code refused} is told, and the connection stays open. */
  void send(O message, Consumer<String> refused) {
    post(
        () -> {
          byte[] bytes = RecordCodec.encode(outgoing, message);
          if (bytes.length > MAX_FRAME) {
            refused.accept(TOO_LONG);
          } else {
            sendFrame(bytes);
          }
        });
  }

  /** Completes when all that was sent has been written to the socket, or never can be. */
  CompletableFuture<Object> flushed() {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    post(
        () -> {
          // The socket keeps one callback, so all who wait at once share one future.
          drained = drained.isDone() ? new CompletableFuture<>() : drained;
          Threads.unawaited(drained.thenAccept(done::complete));
          socket.whenSent(() -> drained.complete(true));
          // An empty queue would not run the callback.
          socket.send(new byte[0]);
        });
    return CompletableFuture.anyOf(done, ended);
  }

  /** Call it on the loop. What the socket cannot take at once is dropped. */
  void close() {
    end(PEER_ENDED);
  }

  /** Call it on the loop. */
  void end(String reason) {
    giveMemoryBack();
    socket.close();
    ended.complete(reason);
  }

  private void giveMemoryBack() {
    memory.give(counted);
    counted = 0;
  }

  private void sendFrame(byte[] bytes) {
    socket.send(new ByteWriter().i32(bytes.length).toArray());
    socket.send(bytes);
  }

  private void post(Runnable work) {
    if (!ended.isDone()) {
      loop.soon(() -> guarded(work));
    }
  }

  /** An exception ends this connection alone, since the loop serves others too. */
  private void guarded(Runnable work) {
    try {
      work.run();
    } catch (MalformedException e) {
      end(PEER_ENDED);
    } catch (RuntimeException | Error e) {
      end("an observer threw an exception");
      Thread thread = Thread.currentThread();
      thread.getThreadGroup().uncaughtException(thread, e);
    }
  }

  private void read() {
    byte[] bytes = socket.read();
    if (bytes == null) {
      end(PEER_ENDED);
      return;
    }
    for (int at = 0;
        !ended.isDone() && !refusing && (at < bytes.length || filled == part.length); ) {
      int count = Math.min(bytes.length - at, part.length - filled);
      System.arraycopy(bytes, at, part, filled, count);
      filled += count;
      at += count;
      if (filled == part.length) {
        whenWhole.accept(part);
      }
    }
  }

  private void expect(int length, Consumer<byte[]> then) {
    part = new byte[length];
    filled = 0;
    whenWhole = then;
  }

  private void checkVersion(byte[] text) {
    String theirs = RawText.decode(text);
    if (theirs.equals(VERSION)) {
      expect(Integer.BYTES, this::readLength);
    } else {
      otherVersion = true;
      end("it runs Convene " + RawText.printable(theirs) + ", but this is " + VERSION);
    }
  }

  private void readLength(byte[] header) {
    int length = ByteBuffer.wrap(header).getInt();
    if (length < 0 || length > MAX_FRAME) {
      end(TOO_LONG);
    } else if (length < MemoryBudget.FLOOR) {
      expect(length, this::readMessage);
    } else if (memory.tryTake((long) COPIES * length)) {
      counted = (long) COPIES * length;
      expect(length, this::readMessage);
    } else {
      refusing = true;
      socket.pause();
      whenShort.run();
      post(this::close);
    }
  }

  private void readMessage(byte[] body) {
    giveMemoryBack();
    lastLength = body.length;
    expect(Integer.BYTES, this::readLength);
    received.accept(RecordCodec.decode(incoming, body));
  }
}
