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
 * Carries messages between a Node and its parent, over an {@link EncryptedSocket}.
 *
 * <p>Order: the parent's first frame is the {@link NodeSetup}. After that either end sends
 * messages, in order, and a heartbeat after each tick in which it had nothing to send. An end that
 * is about to be stopped sends PAUSE, and RESUME when it continues. There is no closing frame: a
 * link ends when its socket closes, or when the peer is silent for the host time-out.
 *
 * <p>Invariants: any thread may send, and sending never blocks. The queue needs no bound of its
 * own, since output and input have their windows and every other message answers something.
 *
 * <p>Caveats: a link has its own reading and writing threads, so that a Node whose event loop is
 * busy still sends heartbeats. Silence is counted in ticks and not by the clock, so that a process
 * which was itself stopped does not blame its peer.
 */
public final class Link {
  static final int SETUP = 0;

  /** The kind of a message's frame is also the version of its encoding. */
  private static final int MESSAGE_V1 = 1;

  private static final int OUTPUT = 16;
  private static final int HEARTBEAT = 17;
  private static final int PAUSE = 18;
  private static final int RESUME = 19;
  private static final int OUTPUT_HEADER = 9;
  private static final int MIN_TICKS = 5;

  private interface PendingWrite {
    void writeTo(EncryptedSocket socket) throws IOException;
  }

  private final EncryptedSocket socket;
  private final Duration timeout;
  private final Duration tick;
  private final boolean toHead;
  private final BlockingQueue<PendingWrite> queue = new LinkedBlockingQueue<>();
  private final AtomicBoolean ended = new AtomicBoolean();

  /** Whether the peer has sent PAUSE. Only the reading thread uses it. */
  private boolean peerPaused;

  /**
   * {@code toHead} says that the peer is the user's own process, which a debugger or a scheduler
   * may stop with no warning. Its silence is tolerated for as long as its host acknowledges TCP
   * segments.
   */
  Link(EncryptedSocket socket, Duration timeout, boolean toHead) {
    this.socket = socket;
    this.toHead = toHead;
    this.timeout = timeout;
    tick = Duration.ofMillis(Math.clamp(timeout.toMillis() / MIN_TICKS, 1, 1000));
    Thread.ofPlatform().name("convene-link-out").daemon().start(this::write);
  }

  /** Loads the JDK's ciphers in the background, so that the first link need not wait for them. */
  public static void warmUp() {
    Thread.ofPlatform().name("convene-warm-up").daemon().start(LinkCipher::warmUp);
  }

  /**
   * Starts to read. Both callbacks run on the reading thread. {@code lost} runs once, with the
   * reason, unless this end closes first.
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
   * Asks the peer to tolerate silence until {@link #resume}. The result completes when that is
   * sent, or after one tick.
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
    socket.close();
    queue.add(EncryptedSocket::flush);
  }

  private void write() {
    try {
      while (!ended.get()) {
        PendingWrite pending = queue.poll(tick.toMillis(), TimeUnit.MILLISECONDS);
        if (pending == null) {
          socket.write(HEARTBEAT);
        } else {
          pending.writeTo(socket);
        }
        if (queue.isEmpty()) {
          socket.flush();
        }
      }
    } catch (IOException | InterruptedException expected) {
      // The reading thread reports the same fault, after the messages that came before it.
    }
  }

  private void read(Consumer<Message> received, Consumer<String> lost) {
    String reason;
    try {
      long ticks = Math.ceilDiv(timeout.toMillis(), tick.toMillis());
      socket.tolerateSilence(
          tick, silent -> silent < ticks || peerPaused || (toHead && socket.isAcknowledged()));
      while (true) {
        handle(socket.readHeader(), received);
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
          received.accept(RecordCodec.decode(Message.class, socket.read(frame.length())));
      case OUTPUT -> {
        ByteReader in = new ByteReader(socket.read(Math.min(frame.length(), OUTPUT_HEADER)));
        int job = in.i32();
        int rank = in.i32();
        StreamName stream = in.u8() == 1 ? StreamName.STDOUT : StreamName.STDERR;
        byte[] bytes = socket.read(frame.length() - OUTPUT_HEADER);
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
