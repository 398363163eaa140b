package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.RunDirectory;
import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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
 * Wait            Waited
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
 * <p>If a cleaner of temporary files deletes the run directory or the socket, the server makes them
 * again.
 *
 * <p>Caveats: the server runs on the {@link ControlLoop}, but observers and results call it on the
 * pool's thread. Close it after the pool, because a client takes the end of its connection to mean
 * that nothing of its jobs is left.
 */
public final class ControlServer implements AutoCloseable {
  static final String SOCKET = "/control";

  /** How long {@link #close} waits for a stalled client, or a detached job's stalled file. */
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);

  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);
  private static final AtomicInteger UNNAMED_POOLS = new AtomicInteger();

  private final String name;
  private final String directoryName;
  private volatile RunDirectory directory;
  private final Set<ClientHandler> clients = ConcurrentHashMap.newKeySet();
  private final DetachedJobs detached = new DetachedJobs();
  private volatile @Nullable Listener listener;

  private ControlServer(String name, String directoryName) throws JobException {
    this.name = name;
    this.directoryName = directoryName;
    directory = claimDirectory();
  }

  private RunDirectory claimDirectory() throws JobException {
    return RunDirectory.claim(directoryName)
        .orElseThrow(
            () -> new JobException("the pool " + RawText.quoted(name) + " is running already"));
  }

  /** Takes the name of a lasting pool. The server does not listen yet. */
  public static ControlServer claim(String pool) throws JobException {
    return new ControlServer(pool, RunningPools.directoryOf(pool));
  }

  /** The same for a pool with no name. It is named by the process id, and after that a count. */
  public static ControlServer claimUnnamed(PoolKind kind) throws JobException {
    int count = UNNAMED_POOLS.incrementAndGet();
    String name = ProcessHandle.current().pid() + (count == 1 ? "" : "-" + count);
    return new ControlServer(name, kind.prefix + name);
  }

  /** What the ids of the pool's jobs start with. */
  public String name() {
    return name;
  }

  /**
   * {@code stop} runs on the control loop when a client asks the pool to end. {@code notices} is
   * told what concerns no client.
   */
  public void listen(PoolBackend backend, Runnable stop, Consumer<String> notices)
      throws JobException {
    try {
      listener = ControlLoop.acquire(loop -> new Listener(loop, backend, stop, notices));
    } catch (JobException e) {
      throw new JobException(
          "cannot listen in " + RawText.quoted(directory.path()) + ": " + e.getMessage());
    }
  }

  /** Removes the run directory, sends the last responses, and closes the connections. */
  @Override
  public void close() {
    Listener open = listener;
    listener = null;
    if (open != null) {
      open.loop.run(open::close);
    }
    Threads.PROCESS.runWithin(FLUSH_TIMEOUT, "worker", directory::close);
    if (open != null) {
      awaitLastResponses();
      open.loop.run(() -> clients.forEach(ClientHandler::close));
      open.loop.release();
    }
  }

  /** Tells the clients why the pool has ended, so that none takes it for lost. */
  public void announceEnd(Failure cause) {
    clients.forEach(client -> client.announceEnd(cause));
  }

  private void awaitLastResponses() {
    List<CompletableFuture<?>> pending = new ArrayList<>(detached.unfinished());
    clients.forEach(client -> pending.add(client.connection.flushed()));
    // The first time-out of a process starts a thread, which most jobs can do without.
    if (!pending.isEmpty()) {
      CompletableFuture.allOf(pending.toArray(new CompletableFuture<?>[0]))
          .thenApply(all -> true)
          .completeOnTimeout(false, FLUSH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
          .join();
    }
  }

  /** The listening socket, which it keeps in being. It runs on the control loop. */
  private final class Listener {
    final ControlLoop loop;
    private final Consumer<String> notices;
    private final Consumer<Connection> serve;
    private Sockets.Listener socket;
    private String lastProblem = "";
    private boolean closed;

    Listener(ControlLoop loop, PoolBackend backend, Runnable stop, Consumer<String> notices)
        throws JobException {
      this.loop = loop;
      this.notices = notices;
      serve =
          connection -> {
            var client =
                new ClientHandler(loop.events, connection, backend, stop, notices, detached);
            clients.add(client);
            Threads.unawaited(client.connection.ended().thenRun(() -> clients.remove(client)));
          };
      socket = bind();
      checkLater();
    }

    void close() {
      closed = true;
      socket.close();
    }

    private Sockets.Listener bind() throws JobException {
      return loop.sockets.listen(directory.shortPath() + SOCKET, serve, warning -> {});
    }

    private void checkLater() {
      Runnable check =
          () -> loop.events.workers().run(this::renewDirectory, this::checked, this::failed);
      if (!closed) {
        loop.events.after(CHECK_INTERVAL, check);
      }
    }

    /** Returns a new directory if the old one is damaged. It runs on a worker. */
    private Optional<RunDirectory> renewDirectory() throws JobException {
      if (directory.has(SOCKET) || listener == null) {
        return Optional.empty();
      }
      directory.close();
      return Optional.of(claimDirectory());
    }

    private void checked(Optional<RunDirectory> renewed) {
      try {
        if (renewed.isPresent() && closed) {
          loop.events.workers().execute(renewed.get()::close);
        } else if (renewed.isPresent()) {
          directory = renewed.get();
          socket.close();
          socket = bind();
          lastProblem = "";
          notices.accept(
              "made " + RawText.quoted(directory.path()) + " again, since it was deleted");
        }
        checkLater();
      } catch (JobException e) {
        failed(e);
      }
    }

    private void failed(JobException cause) {
      String problem =
          "the pool's run directory was deleted, and cannot be made again: " + cause.getMessage();
      if (!problem.equals(lastProblem)) {
        lastProblem = problem;
        notices.accept(problem);
      }
      checkLater();
    }
  }
}
