package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.plan.hosts.Rendezvous;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The Head's port at a rendezvous. It answers one {@link CheckIn} on each connection.
 *
 * <p>Invariants: a caller without the secret reaches nothing beyond this class. {@link
 * OpenConnections} bounds the connections, their threads and their time, and a connection holds at
 * most one record.
 */
public final class RendezvousListener implements AutoCloseable {
  /** How long one connection may last. */
  static final Duration CALL_LIMIT = Duration.ofSeconds(10);

  private static final int BACKLOG = 1024;
  private static final Duration TICK = Duration.ofMillis(500);

  private final byte[] secret;
  private final Function<CheckIn, CheckIn.Answer> head;
  private final OpenConnections calls;
  private final ServerSocket listener;
  private volatile @Nullable String lastTurnedAway;

  /** {@code head} answers on any thread. */
  public RendezvousListener(Rendezvous rendezvous, Function<CheckIn, CheckIn.Answer> head)
      throws JobException {
    this(rendezvous, CALL_LIMIT, head);
  }

  RendezvousListener(
      Rendezvous rendezvous, Duration callLimit, Function<CheckIn, CheckIn.Answer> head)
      throws JobException {
    this.head = head;
    secret = rendezvous.secret();
    calls = new OpenConnections(callLimit);
    try {
      listener = new ServerSocket(rendezvous.port(), BACKLOG, boundAddress(rendezvous.host()));
      listener.setSoTimeout((int) TICK.toMillis());
    } catch (IOException e) {
      throw new JobException(
          "cannot listen at --rendezvous "
              + rendezvous
              + ": "
              + String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT));
    }
    Link.warmUp(Threads.PROCESS);
    Threads.PROCESS.start("rendezvous-accept", this::accept);
  }

  /** The last caller that had another secret or version, for a message about missing hosts. */
  public Optional<String> lastTurnedAway() {
    return Optional.ofNullable(lastTurnedAway);
  }

  /** Stops listening. Answers that have been given are still sent. */
  @Override
  public void close() {
    EncryptedSocket.close(listener);
    try {
      calls.finish();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  InetSocketAddress address() {
    return new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort());
  }

  /** For a name it is null, which means all, since other hosts may know it by another address. */
  private static @Nullable InetAddress boundAddress(String host) {
    try {
      return InetAddress.ofLiteral(host);
    } catch (IllegalArgumentException notAnAddress) {
      return host.equalsIgnoreCase("localhost") ? InetAddress.getLoopbackAddress() : null;
    }
  }

  private void accept() {
    while (!listener.isClosed()) {
      calls.closeOverdue();
      try {
        Socket socket = listener.accept();
        calls.add(socket);
        Threads.PROCESS.start("rendezvous-call", () -> serve(socket));
      } catch (SocketTimeoutException expected) {
        // It is time to look for overdue calls.
      } catch (IOException closedOrOutOfDescriptors) {
        LockSupport.parkNanos(TICK.toNanos());
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private void serve(Socket socket) {
    try {
      answer(socket, CheckInSocket.ofHead(socket, secret));
    } catch (IOException | MalformedException expected) {
      // A host calls again, and a caller without the secret needs no answer.
    } finally {
      calls.remove(socket);
    }
  }

  private void answer(Socket socket, CheckInSocket call) throws IOException {
    String caller = "a caller at " + Interfaces.format(socket.getInetAddress());
    try {
      CheckIn.Answer answer = head.apply(call.receive(NodeAddress.OWN_VERSION, CheckIn.class));
      call.send(NodeAddress.OWN_VERSION, RecordCodec.encode(CheckIn.Answer.class, answer));
    } catch (CheckInSocket.OtherVersion other) {
      lastTurnedAway =
          caller + " has Convene " + other.version + ", but this is " + NodeAddress.OWN_VERSION;
      call.send(NodeAddress.OWN_VERSION, new byte[0]);
    } catch (EncryptedSocket.Forged e) {
      lastTurnedAway = caller + " has another secret";
      CheckInSocket.refuseSecret(socket);
    }
  }
}
