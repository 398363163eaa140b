package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.text.Times;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Messages between two Nodes, and a heartbeat when there are none. Silence is counted in ticks and
 * not by the clock, so that a process which was itself stopped does not blame its peer. The queue
 * needs no bound of its own: output and input have their windows, and all else answers something.
 */
public final class Link {
  static final int GREETING = 0;

  /** The kind of a message's frame is also the version of its spelling. */
  private static final int MESSAGE_V1 = 1;

  private static final int OUTPUT = 16;
  private static final int HEARTBEAT = 17;
  private static final int PAUSE = 18;
  private static final int RESUME = 19;
  private static final int OUTPUT_HEADER = 9;
  private static final int FEWEST_TICKS = 5;

  private interface PendingWrite {
    void writeTo(EncryptedSocket encrypted) throws IOException;
  }

  private final EncryptedSocket encrypted;
  private final Duration timeout;
  private final Duration tick;
  private final boolean toHead;
  private final BlockingQueue<PendingWrite> queue = new LinkedBlockingQueue<>();
  private final AtomicBoolean ended = new AtomicBoolean();

  /** Whether the peer has said that it is about to be stopped. It belongs to the reading thread. */
  private boolean peerPaused;

  /**
   * {@code toHead} says that the peer is the user's own process, which a debugger or a scheduler
   * may stop with no warning. Its silence is borne for as long as its host answers.
   */
  Link(EncryptedSocket encrypted, Duration timeout, boolean toHead) {
    this.encrypted = encrypted;
    this.toHead = toHead;
    this.timeout = timeout;
    tick = Duration.ofMillis(Math.clamp(timeout.toMillis() / FEWEST_TICKS, 1, 1000));
    Thread.ofPlatform().name("convene-link-out").daemon().start(this::write);
  }

  /** Starts on what the first link of a process needs, while there is other work to wait for. */
  public static void prepare() {
    Thread.ofPlatform().name("convene-prepare").daemon().start(LinkCipher::rehearse);
  }

  /**
   * Starts to read. Both are called on the link's thread; {@code lost} once, with the reason,
   * unless this end closes first.
   */
  public void listen(Consumer<Message> received, Consumer<String> lost) {
    Thread.ofPlatform().name("convene-link-in").daemon().start(() -> read(received, lost));
  }

  public void send(Message message) {
    if (ended.get()) {
      return;
    } else if (message instanceof Message.Wrote(int job, Output output)) {
      byte[] header =
          new ByteWriter()
              .i32(job)
              .i32(output.rank())
              .u8(output.stream() == StreamName.STDOUT ? 1 : 2)
              .toArray();
      queue.add(out -> out.write(OUTPUT, header, output.bytes()));
    } else {
      queue.add(out -> out.write(MESSAGE_V1, RecordCodec.encode(Message.class, message)));
    }
  }

  /**
   * Asks the peer to bear this end's silence until {@link #resume}. The result says when that is
   * sent.
   */
  public CompletableFuture<Boolean> pause() {
    CompletableFuture<Boolean> sent = new CompletableFuture<>();
    queue.add(
        out -> {
          out.write(PAUSE);
          out.flush();
          sent.complete(true);
        });
    return sent.completeOnTimeout(false, tick.toMillis(), TimeUnit.MILLISECONDS);
  }

  public void resume() {
    queue.add(out -> out.write(RESUME));
  }

  /** Drops the connection, and whatever is unsent. */
  public void close() {
    ended.set(true);
    encrypted.close();
    queue.add(EncryptedSocket::flush);
  }

  private void write() {
    try {
      while (!ended.get()) {
        PendingWrite pendingWrite = queue.poll(tick.toMillis(), TimeUnit.MILLISECONDS);
        if (pendingWrite == null) {
          encrypted.write(HEARTBEAT);
        } else {
          pendingWrite.writeTo(encrypted);
        }
        if (queue.isEmpty()) {
          encrypted.flush();
        }
      }
    } catch (IOException | InterruptedException expected) {
      // The reading thread finds the same fault, after all that came before it.
    }
  }

  private void read(Consumer<Message> received, Consumer<String> lost) {
    String reason;
    try {
      long ticks = Math.ceilDiv(timeout.toMillis(), tick.toMillis());
      encrypted.bePatient(
          tick, silent -> silent < ticks || peerPaused || (toHead && encrypted.isAcknowledged()));
      while (true) {
        handle(encrypted.next(), received);
      }
    } catch (SocketTimeoutException e) {
      reason =
          "it has been silent for " + Times.format(timeout) + "; --host-timeout sets that limit";
    } catch (EOFException e) {
      reason = "Convene's process there has ended";
    } catch (IOException | MalformedException e) {
      reason = "its link broke: " + e.getMessage();
    }
    if (!ended.getAndSet(true)) {
      close();
      lost.accept(reason);
    }
  }

  private void handle(EncryptedSocket.Header frame, Consumer<Message> received) throws IOException {
    switch (frame.kind()) {
      case MESSAGE_V1 ->
          received.accept(RecordCodec.decode(Message.class, encrypted.take(frame.length())));
      case OUTPUT -> {
        ByteReader in = new ByteReader(encrypted.take(Math.min(frame.length(), OUTPUT_HEADER)));
        int job = in.i32();
        int rank = in.i32();
        StreamName stream = in.u8() == 1 ? StreamName.STDOUT : StreamName.STDERR;
        byte[] bytes = encrypted.take(frame.length() - OUTPUT_HEADER);
        received.accept(new Message.Wrote(job, new Output(rank, stream, bytes)));
      }
      case PAUSE, RESUME -> peerPaused = frame.kind() == PAUSE;
      case HEARTBEAT -> {}
      default ->
          throw new MalformedException(
              "a frame of kind " + frame.kind() + " is from another version of Convene");
    }
  }
}
