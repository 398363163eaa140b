package dev.convene.runtime.core.pmi;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.wire.Header;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a rank or a tool, in any protocol.
 *
 * <p>Bytes go into a {@link ReceiveBuffer}, from which the current {@link Protocol} takes whole
 * messages, in order. The first protocol is a handshake. When it knows who the client is, it hands
 * the connection to a new owner, and installs the protocol that serves requests.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>No request is handled while more than 1 MiB is unsent, so a client that does not read its
 *       replies cannot fill the heap.
 *   <li>Malformed input closes this connection and affects no other.
 *   <li>Each owner is released exactly once: when it hands the connection over, or at the close.
 * </ul>
 *
 * <p>Caveats: {@link #send} never refuses, so whoever sends unrequested messages must limit them,
 * by {@link #whenSent} or {@link #isFarBehind}. Closing discards what the socket has not taken.
 */
public final class ClientConnection implements Session.Transport {
  private static final int MAX_UNSENT = 1 << 20;
  private static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(60);

  /** More than a socket holds, so that catching up ends even if the peer keeps writing. */
  private static final int CATCH_UP_READS = 256;

  private final Connection connection;
  private final ReceiveBuffer received = new ReceiveBuffer();
  private final Deque<Runnable> afterSending = new ArrayDeque<>();
  private Protocol protocol = in -> false;
  private Consumer<String> problems = reason -> {};
  private Runnable released = () -> {};
  private Clock.@Nullable Timer handshakeLimit;
  private boolean open = true;

  private Runnable closed = () -> {};

  /** Whether its requests must wait: for a debugger, for memory, or for earlier ones. */
  private boolean held;

  public ClientConnection(Connection connection) {
    this.connection = connection;
  }

  /** Starts reading. */
  public void start(Protocol first) {
    switchTo(first);
    connection.watch(this::read);
  }

  public void switchTo(Protocol next) {
    protocol = next;
  }

  /**
   * Gives the connection a new owner, and releases the old one.
   *
   * @param problems takes the reason for which the connection is dropped
   */
  public void handOver(Consumer<String> problems, Runnable released) {
    if (handshakeLimit != null) {
      handshakeLimit.cancel();
      handshakeLimit = null;
    }
    Runnable earlier = this.released;
    this.problems = problems;
    this.released = released;
    earlier.run();
  }

  /** Until the next {@link #handOver}, it is a problem if the peer closes or takes too long. */
  public void requireHandshake(Clock clock) {
    handshakeLimit = clock.after(HANDSHAKE_LIMIT, () -> drop("Read timed out"));
  }

  /** Makes this a rank's connection. */
  Session join(RankState rank) {
    return serve(rank, rank.join(this));
  }

  Session joinByPmi(RankState rank) {
    return serve(rank, rank.joinByPmi(this));
  }

  private Session serve(RankState rank, Optional<Session> joined) {
    String who = "rank " + rank.rank();
    Session session =
        joined.orElseThrow(() -> new MalformedException(who + " has too many connections"));
    handOver(
        reason -> session.job().notice("closed a connection from " + who + ": " + reason),
        session::close);
    held = session.isHeld(this::resume);
    return session;
  }

  /** Handles no further request until {@link #resume}. Call it while one is being handled. */
  void pause() {
    held = true;
  }

  void resume() {
    held = false;
    readAgain();
  }

  void whenClosed(Runnable work) {
    closed = work;
  }

  boolean isIdle() {
    return connection.unsent() == 0;
  }

  public boolean isOpen() {
    return open;
  }

  public void send(byte[] bytes) {
    if (open) {
      connection.send(bytes);
    }
  }

  /** Sends a PMIx message. */
  public void send(int tag, byte[] body) {
    send(new Header(tag, body.length).toArray(0));
    send(body);
  }

  /** Runs work when nothing is unsent, or when the connection is closed. */
  public void whenSent(Runnable work) {
    afterSending.add(work);
    runAfterSending();
  }

  /** Whether so much is unsent that no unrequested message should be added. */
  boolean isFarBehind() {
    return connection.unsent() > 16L * MAX_UNSENT;
  }

  void drop(String reason) {
    report(reason);
    hangUp();
  }

  /** Tells the owner why this connection is about to end. */
  void report(String reason) {
    problems.accept(reason);
  }

  @Override
  public void catchUp() {
    int reads = 0;
    while (open && !held && reads < CATCH_UP_READS && !isCongested() && read()) {
      reads++;
    }
  }

  @Override
  public void hangUp() {
    if (open) {
      open = false;
      connection.close();
      closed.run();
      handOver(problems, () -> {});
      runAfterSending();
    }
  }

  private boolean read() {
    byte[] bytes = connection.read();
    if (bytes == null) {
      if (handshakeLimit != null) {
        report("it has closed the connection");
      }
      hangUp();
      return false;
    }
    received.add(bytes);
    handleReceived();
    return bytes.length > 0;
  }

  private void handleReceived() {
    try {
      boolean more = true;
      while (open && !held && more && !isCongested()) {
        more = protocol.step(received);
      }
    } catch (MalformedException e) {
      drop(requireNonNull(e.getMessage()));
    }
    if (open && (held || isCongested())) {
      connection.pause();
    }
    if (open && isCongested()) {
      whenSent(this::readAgain);
    }
  }

  private void readAgain() {
    if (open && !held) {
      connection.watch(this::read);
      handleReceived();
    }
  }

  private void runAfterSending() {
    while (!afterSending.isEmpty() && (!open || connection.unsent() == 0)) {
      afterSending.remove().run();
    }
    if (!afterSending.isEmpty()) {
      connection.whenSent(this::runAfterSending);
    }
  }

  private boolean isCongested() {
    return connection.unsent() > MAX_UNSENT;
  }
}
