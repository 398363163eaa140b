package dev.convene.runtime;

import dev.convene.runtime.control.Client;
import dev.convene.runtime.control.Engine;
import dev.convene.runtime.control.Server;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.linux.Lodge;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The socket by which {@code convene ps} and its like reach a pool that has no name. It opens a
 * moment after the pool does, so that the shortest jobs do not pay for it.
 */
final class Porch {
  private static final Duration DELAY = Duration.ofMillis(100);
  private static final AtomicInteger OPENED = new AtomicInteger();

  private final Engine engine;
  private final CompletableFuture<String> name = new CompletableFuture<>();
  private @Nullable Lodge lodge;
  private @Nullable Server server;

  Porch(Engine engine) {
    this.engine = engine;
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
    if (lodge != null) {
      lodge.close();
    }
  }

  private void open() {
    int count = OPENED.incrementAndGet();
    String own = ProcessHandle.current().pid() + (count == 1 ? "" : "-" + count);
    try {
      lodge = Lodge.claim(Client.UNNAMED + own).orElse(null);
      server = lodge == null ? null : new Server(engine, lodge, () -> {});
      name.complete(own);
    } catch (JobException expected) {
      // The jobs run all the same, unseen.
    }
  }
}
