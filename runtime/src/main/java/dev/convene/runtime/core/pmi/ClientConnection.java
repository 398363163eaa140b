package dev.convene.runtime.core.pmi;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.platform.Connection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection, whatever it speaks. It feeds the face, stops reading from a client that does not
 * read its answers, and makes sure that bad input ends this connection and nothing else.
 */
final class ClientConnection implements Session.Transport {
  private static final int MAX_UNSENT = 1 << 20;

  /** More than a socket holds, so that catching up ends even if the peer keeps writing. */
  private static final int CATCH_UP_READS = 256;

  private final Connection connection;
  private final Consumer<String> trouble;
  private final Consumer<ClientConnection> known;
  private final ReceiveBuffer received = new ReceiveBuffer();
  private Protocol protocol = in -> false;
  private @Nullable Session session;
  private boolean open = true;
  private boolean held;

  /** {@code known} is told when the peer is no longer a stranger: it has joined, or it has gone. */
  ClientConnection(
      Connection connection, Consumer<String> trouble, Consumer<ClientConnection> known) {
    this.connection = connection;
    this.trouble = trouble;
    this.known = known;
  }

  void start(Protocol first) {
    become(first);
    connection.watch(this::read);
  }

  void become(Protocol next) {
    protocol = next;
  }

  /** Makes this a rank's connection. */
  Session join(RankState rankState) {
    session =
        rankState
            .join(this)
            .orElseThrow(
                () ->
                    new MalformedException(
                        "rank " + rankState.rank() + " has too many connections"));
    known.accept(this);
    held = session.isHeld(this::resume);
    return session;
  }

  void send(byte[] bytes) {
    if (open) {
      connection.send(bytes);
    }
  }

  /** Whether so much is unread that nothing should be sent unasked. */
  boolean isSwamped() {
    return connection.unsent() > 16L * MAX_UNSENT;
  }

  void drop(String reason) {
    complain(reason);
    hangUp();
  }

  /** Tells the user why this connection is ending. */
  void complain(String reason) {
    if (session == null) {
      trouble.accept("closed a connection: " + reason);
    } else {
      session.job().notice("closed a connection from rank " + session.rank() + ": " + reason);
    }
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
      known.accept(this);
      if (session != null) {
        session.close();
      }
    }
  }

  private boolean read() {
    byte[] bytes = connection.read();
    if (bytes == null) {
      hangUp();
      return false;
    }
    received.add(bytes);
    handleInbox();
    return bytes.length > 0;
  }

  private void handleInbox() {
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
      connection.whenSent(this::resume);
    }
  }

  private void resume() {
    held = false;
    if (open) {
      connection.watch(this::read);
      handleInbox();
    }
  }

  private boolean isCongested() {
    return connection.unsent() > MAX_UNSENT;
  }
}
