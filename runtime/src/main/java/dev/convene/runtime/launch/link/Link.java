package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Times;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries messages between a Node and its parent, over an {@link EncryptedSocket}.
 *
 * <p>Order: the parent's first frame is the {@link NodeSetup}. After that either end sends
 * messages, in order, and a heartbeat after each tick in which it had nothing to send. An end that
 * is about to be stopped sends PAUSE, and RESUME when it continues. One that crashes or is told to
 * end sends LEAVING, with the reason. Otherwise a link ends when its socket closes, or when the
 * peer is silent for the host time-out.
 *
 * <p>Invariants: any thread may send, and sending never blocks. The queue needs no bound of its
 * own, since output, input and events have their windows and every other message answers something.
 * The reading thread waits while the event loop is {@link #MAX_UNHANDLED} behind.
 *
 * <p>Caveats: a heartbeat passes through the event loop, so a Node whose loop hangs falls silent.
 * Silence is counted in ticks and not by the clock, so that a process which was itself stopped does
 * not blame its peer.
 */
public final class Link {
  /** The reason for the end of a link that the peer has closed in good order. */
  public static final String PEER_ENDED = "Convene's process there has ended";

  static final int SETUP = 0;

  /** The kind of a message's frame is also the version of its encoding. */
  private static final int MESSAGE_V1 = 1;

  private static final int OUTPUT = 16;
  private static final int HEARTBEAT = 17;
  private static final int PAUSE = 18;
  private static final int RESUME = 19;
  private static final int LEAVING = 20;
  private static final int STAGE = 21;
  private static final int OUTPUT_HEADER = 10;
  private static final int MAX_UNHANDLED = 4 << 20;
  private static final int MIN_TICKS = 5;

  private interface PendingWrite {
    void writeTo(EncryptedSocket socket) throws IOException;

    /** It has been written, or never will be. */
    default void done() {}
  }

  private final EncryptedSocket socket;
  private final Duration timeout;
  private final Duration tick;
  private final boolean mayBeStopped;
  private final BlockingQueue<PendingWrite> queue = new LinkedBlockingQueue<>();
  private final AtomicBoolean ended = new AtomicBoolean();
  private final AtomicBoolean heartbeatAsked = new AtomicBoolean();
  private final Semaphore unhandled = new Semaphore(MAX_UNHANDLED);

  /** Whether the peer has sent PAUSE. Only the reading thread uses it. */
  private boolean peerPaused;

  /**
   * {@code mayBeStopped} says that the peer is the user's own process or a task of Slurm, which a
   * debugger or a scheduler may stop with no warning. Its silence is tolerated for as long as its
   * host acknowledges TCP segments.
   */
  Link(EncryptedSocket socket, Duration timeout, boolean mayBeStopped) {
    this.socket = socket;
    this.mayBeStopped = mayBeStopped;
    this.timeout = timeout;
    tick = Duration.ofMillis(Math.clamp(timeout.toMillis() / MIN_TICKS, 1, 1000));
  }

  /** Loads the JDK's ciphers in the background, so that the first link need not wait for them. */
  public static void warmUp(Threads threads) {
    threads.start("warm-up", LinkCipher::warmUp);
  }

  /**
   * Starts to read and to write. Both callbacks run on the loop. {@code lost} runs once, with the
   * reason, unless this end closes first.
   */
  public void start(
      Threads threads, Executor loop, Consumer<Message> received, Consumer<String> lost) {
    // If the writing thread dies, another one can still tell the peer why.
    Runnable write = () -> write(loop);
    threads.start("link-out", write, death -> threads.start("link-out", write));
    threads.start("link-in", () -> read(loop, received, lost));
  }

  public void send(Outgoing outgoing) {
    queue.add(
        new PendingWrite() {
          @Override
          public void writeTo(EncryptedSocket out) throws IOException {
            if (outgoing.message() instanceof Message.Wrote wrote) {
              out.write(OUTPUT, header(wrote), wrote.output().bytes());
            } else if (outgoing.message() instanceof Message.StagePiece piece) {
              out.write(STAGE, StageFrame.body(piece, outgoing.bytes()));
            } else {
              out.write(MESSAGE_V1, outgoing.bytes());
            }
          }

          @Override
          public void done() {
            outgoing.done();
          }
        });
    if (ended.get()) {
      dropQueue();
    }
  }

  /**
   * Tells the peer why this end is about to close. It waits until that is sent, or for one tick.
   */
  public void leave(String reason) {
    dropQueue();
    sendNow(LEAVING, RawText.encode(reason)).join();
  }

  /**
   * Asks the peer to tolerate silence until {@link #resume}. The result completes when that is
   * sent, or after one tick.
   */
  public CompletableFuture<Boolean> pause() {
    return sendNow(PAUSE, new byte[0]);
  }

  private CompletableFuture<Boolean> sendNow(int kind, byte[] body) {
    CompletableFuture<Boolean> sent = new CompletableFuture<>();
    queue.add(
        out -> {
          out.write(kind, body);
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
    dropQueue();
    // These wake the two threads.
    queue.add(EncryptedSocket::flush);
    unhandled.release(MAX_UNHANDLED);
  }

  private void dropQueue() {
    for (PendingWrite pending = queue.poll(); pending != null; pending = queue.poll()) {
      pending.done();
    }
  }

  private static byte[] header(Message.Wrote wrote) {
    return new ByteWriter()
        .i32(wrote.job())
        .i32(wrote.output().rank())
        .u8(wrote.output().stream() == StreamName.STDOUT ? 1 : 2)
        .u8(wrote.continued() ? 1 : 0)
        .toArray();
  }

  private void heartbeat() {
    heartbeatAsked.set(false);
    queue.add(out -> out.write(HEARTBEAT));
  }

  private void write(Executor loop) {
    try {
      while (!ended.get()) {
        PendingWrite pending = queue.poll(tick.toMillis(), TimeUnit.MILLISECONDS);
        if (pending != null) {
          try {
            pending.writeTo(socket);
          } finally {
            pending.done();
          }
        } else if (!heartbeatAsked.getAndSet(true)) {
          loop.execute(this::heartbeat);
        }
        if (queue.isEmpty()) {
          socket.flush();
        }
      }
    } catch (IOException | InterruptedException expected) {
      // The reading thread reports the same fault, after the messages that came before it.
    }
  }

  private void read(Executor loop, Consumer<Message> received, Consumer<String> lost) {
    String reason = reasonOfEnd(loop, received);
    if (!ended.getAndSet(true)) {
      close();
      loop.execute(() -> lost.accept(reason));
    }
  }

  /** Reads until the link ends. */
  private String reasonOfEnd(Executor loop, Consumer<Message> received) {
    try {
      long ticks = Math.ceilDiv(timeout.toMillis(), tick.toMillis());
      socket.tolerateSilence(
          tick,
          silent -> silent < ticks || peerPaused || (mayBeStopped && socket.isAcknowledged()));
      while (true) {
        EncryptedSocket.Header frame = socket.readHeader();
        if (frame.kind() == LEAVING) {
          return RawText.printable(RawText.decode(socket.read(frame.length())));
        }
        int size = Math.min(frame.length(), MAX_UNHANDLED);
        Message message = decode(frame);
        if (message != null) {
          unhandled.acquireUninterruptibly(size);
          loop.execute(
              () -> {
                unhandled.release(size);
                received.accept(message);
              });
        }
      }
    } catch (SocketTimeoutException e) {
      return "it has been silent for " + Times.format(timeout) + "; --host-timeout sets that limit";
    } catch (EOFException e) {
      return PEER_ENDED;
    } catch (IOException | MalformedException e) {
      return "its link broke: " + e.getMessage();
    }
  }

  /** Reads a frame's body. Returns null for one that is about the link itself. */
  private @Nullable Message decode(EncryptedSocket.Header frame) throws IOException {
    switch (frame.kind()) {
      case MESSAGE_V1 -> {
        return RecordCodec.decode(Message.class, socket.read(frame.length()));
      }
      case OUTPUT -> {
        ByteReader in = new ByteReader(socket.read(Math.min(frame.length(), OUTPUT_HEADER)));
        int job = in.i32();
        int rank = in.i32();
        StreamName stream = in.u8() == 1 ? StreamName.STDOUT : StreamName.STDERR;
        boolean continued = in.u8() != 0;
        byte[] bytes = socket.read(frame.length() - OUTPUT_HEADER);
        return new Message.Wrote(job, new Output(rank, stream, bytes), continued);
      }
      case STAGE -> {
        return StageFrame.read(socket::read, frame.length());
      }
      case PAUSE, RESUME -> peerPaused = frame.kind() == PAUSE;
      case HEARTBEAT -> {}
      default ->
          throw new MalformedException(
              "a frame of kind " + frame.kind() + " is from another version of Convene");
    }
    return null;
  }
}
