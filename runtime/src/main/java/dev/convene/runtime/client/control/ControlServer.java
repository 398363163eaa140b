package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.RunDirectory;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Serves a pool to the processes of its own user, on a socket in its private folder. */
public final class ControlServer implements AutoCloseable {
  static final String SOCKET = "/control";

  private static final Duration FAREWELL = Duration.ofSeconds(2);
  private static final Duration RETRY = Duration.ofMillis(100);

  private final PoolBackend backend;
  private final Runnable stop;
  private final ServerSocketChannel listener;
  private final UserPrincipal user;
  private final Thread acceptor;
  private final Set<ClientHandler> handlers = ConcurrentHashMap.newKeySet();
  private final Map<Job, CompletableFuture<JobResult>> detached = new ConcurrentHashMap<>();

  /** {@code stop} is run, on any thread, when a caller asks the pool to end. */
  public ControlServer(PoolBackend backend, RunDirectory runDirectory, Runnable stop)
      throws JobException {
    this.backend = backend;
    this.stop = stop;
    try {
      listener =
          ServerSocketChannel.open(StandardProtocolFamily.UNIX)
              .bind(UnixDomainSocketAddress.of(runDirectory.shortPath() + SOCKET), 1024);
      user = Files.getOwner(Path.of(runDirectory.shortPath() + SOCKET));
    } catch (IOException e) {
      throw new JobException(
          "cannot listen in " + RawText.quoted(runDirectory.path()) + ": " + e.getMessage());
    }
    acceptor = Thread.ofPlatform().name("convene-server").daemon().start(this::accept);
  }

  /** Takes no more callers, and gives the last news a moment to reach those that it has. */
  @Override
  public void close() {
    try {
      listener.close();
      // The descriptor is only free once the thread that waits on it has left.
      LockSupport.unpark(acceptor);
      acceptor.join();
    } catch (IOException expected) {
      // It is free all the same.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    CompletableFuture<?>[] pending =
        Stream.concat(handlers.stream().map(ClientHandler::flushed), detached.values().stream())
            .toArray(CompletableFuture<?>[]::new);
    if (pending.length > 0) {
      CompletableFuture.allOf(pending)
          .thenApply(all -> true)
          .completeOnTimeout(false, FAREWELL.toMillis(), TimeUnit.MILLISECONDS)
          .join();
    }
    handlers.forEach(ClientHandler::hangUp);
  }

  PoolBackend engine() {
    return backend;
  }

  void stop() {
    stop.run();
  }

  /**
   * Runs a job whose output goes to files, and tells its caller only whether the pool has taken it.
   */
  void detach(ControlRequest.Detach call, Consumer<ControlResponse> caller) {
    CompletableFuture<Job> job = new CompletableFuture<>();
    CompletableFuture<Console> console = new CompletableFuture<>();
    // Its own, so that a file which blocks holds up no other job.
    StandardStreams standardStreams = new StandardStreams(call.spec().limits().umask().orElse(0));
    OutputStyle style =
        new OutputStyle(
            call.lineTag(),
            call.stamped(),
            false,
            Optional.empty(),
            call.files(),
            false,
            OutputStyle.Verbosity.NORMAL);
    JobObserver observer =
        new ForwardingObserver() {
          private JobObserver next = new JobObserver() {};

          @Override
          public JobObserver next() {
            return next;
          }

          // Its stdin stays open, for whoever attaches.
          @Override
          public void input(Intake intake) {}

          @Override
          public void accepted(int id) {
            console.complete(
                new Console(
                    standardStreams,
                    style,
                    Optional.of(call.stem() + id),
                    failure -> job.join().cancel(failure, Signal.TERM)));
            next = console.join().observer();
            caller.accept(new ControlResponse.Accepted(call.tag(), id));
          }
        };
    job.complete(backend.submit(call.spec(), observer));
    CompletableFuture<JobResult> kept =
        job.join()
            .result()
            .thenCompose(
                result ->
                    console.isDone()
                        ? console.join().finish(result, text -> text)
                        : CompletableFuture.completedFuture(result));
    detached.put(job.join(), kept);
    var _ =
        kept.thenAccept(
            result -> {
              detached.remove(job.join());
              caller.accept(new ControlResponse.Ended(call.tag(), result));
            });
  }

  private void accept() {
    while (listener.isOpen()) {
      try {
        SocketChannel socket = listener.accept();
        if (socket.getOption(jdk.net.ExtendedSocketOptions.SO_PEERCRED).user().equals(user)) {
          Thread.ofPlatform().name("convene-line-in").daemon().start(() -> serve(socket));
        } else {
          socket.close();
        }
      } catch (IOException outOfDescriptorsOrClosed) {
        LockSupport.parkNanos(RETRY.toNanos());
      }
    }
  }

  private void serve(SocketChannel socket) {
    ClientHandler handler =
        new ClientHandler(
            this, new ControlConnection<>(socket, ControlRequest.class, ControlResponse.class));
    handlers.add(handler);
    handler.serve();
    handlers.remove(handler);
  }
}
