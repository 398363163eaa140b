package dev.convene.runtime.main;

import dev.convene.runtime.client.control.ControlServer;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.RunDirectory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The socket by which {@code convene ps} and its like reach a pool that has no name. It opens a
 * moment after the pool does, so that the shortest jobs do not pay for it.
 */
final class ControlSocket {
  private static final Duration DELAY = Duration.ofMillis(100);
  private static final AtomicInteger OPENED = new AtomicInteger();

  private final PoolBackend backend;
  private final CompletableFuture<String> name = new CompletableFuture<>();
  private @Nullable RunDirectory runDirectory;
  private @Nullable ControlServer server;

  ControlSocket(PoolBackend backend) {
    this.backend = backend;
  }

  /** Call it on the pool's thread. */
  void openSoon(Clock clock) {
    clock.after(DELAY, this::open);
  }

  /** What its jobs' ids start with: this process's id, and for any later pool a count. */
  CompletableFuture<String> name() {
    return name;
  }

  void close() {
    if (server != null) {
      server.close();
    }
    if (runDirectory != null) {
      runDirectory.close();
    }
  }

  private void open() {
    int count = OPENED.incrementAndGet();
    String own = ProcessHandle.current().pid() + (count == 1 ? "" : "-" + count);
    try {
      runDirectory = RunDirectory.claim(RemotePool.UNNAMED + own).orElse(null);
      server = runDirectory == null ? null : new ControlServer(backend, runDirectory, () -> {});
      name.complete(own);
    } catch (JobException expected) {
      // The jobs run all the same, unseen.
    }
  }
}
