package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.RunDirectory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Serves a pool to other processes of its user, on a Unix socket in the pool's {@link
 * RunDirectory}.
 *
 * <p>Both ends send their version. Then the client sends {@link ControlRequest}s, and each {@link
 * ControlResponse} carries the tag of its request:
 *
 * <pre>
 * Submit          Accepted, Placed, then Wrote, Exited, Notice and InputWanted, and last Ended
 * Follow          the same from now on, without Accepted and InputWanted
 * Detach          Accepted
 * Status          Status
 * Inspect, Kill   Inspected
 * Stop            no response: the connection ends when the pool's process does
 * </pre>
 *
 * <p>A request that fails gets {@code Ended} with the failure. The client answers each {@code
 * Wrote} with {@code Consumed}, and sends one {@code Input} for each {@code InputWanted}.
 *
 * <p>Invariants: output counts against its job's window until it is consumed, so a stalled client
 * slows only its own jobs. When a client's connection ends, its jobs are cancelled and its
 * unconsumed output is released. Detached jobs go on.
 *
 * <p>Caveats: the server runs on the {@link ControlLoop}, but observers and results call it on the
 * pool's thread. Close it after the pool, because a client takes the end of its connection to mean
 * that nothing of its jobs is left.
 */
public final class ControlServer implements AutoCloseable {
  static final String SOCKET = "/control";

  /** How long {@link #close} waits for a stalled client, or a detached job's stalled file. */
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);

  private static final AtomicInteger UNNAMED_POOLS = new AtomicInteger();

  private final String name;
  private final RunDirectory directory;
  private final Set<ClientHandler> clients = ConcurrentHashMap.newKeySet();
  private final Map<DetachedJob, CompletableFuture<?>> detached = new ConcurrentHashMap<>();
  private Runnable closeSockets = () -> {};

  private ControlServer(String name, String directoryName) throws JobException {
    this.name = name;
    directory =
        RunDirectory.claim(directoryName)
            .orElseThrow(
                () -> new JobException("the pool " + RawText.quoted(name) + " is running already"));
  }

  /** Takes the name of a lasting pool. The server does not listen yet. */
  public static ControlServer claim(String pool) throws JobException {
    return new ControlServer(pool, RemotePool.directoryOf(pool));
  }

  /** The same for a pool with no name. It is named by the process id, and after that a count. */
  public static ControlServer claimUnnamed() throws JobException {
    int count = UNNAMED_POOLS.incrementAndGet();
    String name = ProcessHandle.current().pid() + (count == 1 ? "" : "-" + count);
    return new ControlServer(name, RemotePool.UNNAMED_PREFIX + name);
  }

  /** What the ids of the pool's jobs start with. */
  public String name() {
    return name;
  }

  /** {@code stop} runs on the control loop when a client asks the pool to end. */
  public void listen(PoolBackend backend, Runnable stop) throws JobException {
    try {
      closeSockets = ControlLoop.acquire(loop -> listen(loop, backend, stop));
    } catch (JobException e) {
      throw new JobException(
          "cannot listen in " + RawText.quoted(directory.path()) + ": " + e.getMessage());
    }
  }

  /** Removes the run directory, sends the last responses, and closes the connections. */
  @Override
  public void close() {
    directory.close();
    closeSockets.run();
  }

  /** Returns the work that closes the listener and the connections. */
  private Runnable listen(ControlLoop loop, PoolBackend backend, Runnable stop)
      throws JobException {
    Consumer<Connection> serve =
        socket -> {
          ClientHandler client = new ClientHandler(loop.events, socket, backend, stop, detached);
          clients.add(client);
          var _ = client.connection.ended().thenRun(() -> clients.remove(client));
        };
    var listener = loop.sockets.listen(directory.shortPath() + SOCKET, serve, warning -> {});
    return () -> {
      loop.run(listener::close);
      awaitLastResponses();
      loop.run(() -> clients.forEach(ClientHandler::close));
      loop.release();
    };
  }

  private void awaitLastResponses() {
    List<CompletableFuture<?>> pending = new ArrayList<>(detached.values());
    clients.forEach(client -> pending.add(client.connection.flushed()));
    // The first time-out of a process starts a thread, which most jobs can do without.
    if (!pending.isEmpty()) {
      CompletableFuture.allOf(pending.toArray(new CompletableFuture<?>[0]))
          .thenApply(all -> true)
          .completeOnTimeout(false, FLUSH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
          .join();
    }
  }
}
