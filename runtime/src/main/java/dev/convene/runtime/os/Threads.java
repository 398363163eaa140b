package dev.convene.runtime.os;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Makes every thread of Convene, and tells of any that dies of an exception. Each event loop has an
 * instance for the threads that serve it, and fails when one of them dies. A thread that serves no
 * single pool belongs to {@link #PROCESS}, and its death fails every pool and client of this JVM.
 */
public final class Threads {
  public static final Threads PROCESS = new Threads();

  private static final long ORDERLY_END_SECONDS = 3;

  /** The death of a thread. The cause is what it threw. */
  public static final class Death extends RuntimeException {
    private Death(Thread thread, Throwable cause) {
      super("in the thread " + thread.getName(), cause);
    }
  }

  private final List<Consumer<Death>> watchers = new ArrayList<>();

  Threads() {}

  /**
   * Takes the last stage of a chain that nobody waits for. A stage keeps what its callback throws,
   * so a crash would go unseen there. It counts as the death of a thread of {@link #PROCESS}.
   */
  public static void unawaited(CompletableFuture<?> last) {
    var _ =
        last.exceptionally(
            thrown -> {
              crashIn(thrown)
                  .ifPresent(crash -> PROCESS.died(Thread.currentThread(), crash, death -> {}));
              return null;
            });
  }

  /** If its source has failed, whenComplete adds what its callback throws as suppressed. */
  static Optional<Throwable> crashIn(Throwable thrown) {
    Throwable cause = thrown.getCause();
    return Stream.of(thrown, cause == null ? thrown : cause)
        .flatMap(each -> Stream.concat(Stream.of(each), Stream.of(each.getSuppressed())))
        .filter(each -> each instanceof Error || each instanceof RuntimeException)
        .filter(
            each -> !(each instanceof CompletionException || each instanceof CancellationException))
        .findFirst();
  }

  /**
   * Runs {@code giveUp} after a time, since a dead thread may have lost results that are awaited.
   */
  public static void afterDeath(Runnable giveUp) {
    CompletableFuture.delayedExecutor(ORDERLY_END_SECONDS, TimeUnit.SECONDS, Runnable::run)
        .execute(giveUp);
  }

  /** Tells {@code watcher} of each death, on the thread concerned, until the result is run. */
  public synchronized Runnable watch(Consumer<Death> watcher) {
    watchers.add(watcher);
    return () -> unwatch(watcher);
  }

  /** Starts a daemon thread, whose name is {@code convene-} and this. */
  public Thread start(String name, Runnable work) {
    return start(name, work, death -> {});
  }

  /** {@code cleanUp} runs on the thread if it dies, before the watchers are told. */
  public Thread start(String name, Runnable work, Consumer<Death> cleanUp) {
    Thread thread = create(name, 0, work, cleanUp);
    thread.start();
    return thread;
  }

  /** For threads with a stack of this size, or with 0 the default. */
  public ThreadFactory factory(String name, int stackSize) {
    return work -> create(name, stackSize, work, death -> {});
  }

  /** Runs work that may hang on a file. Returns false if it has not ended within the limit. */
  public boolean runWithin(Duration limit, String name, Runnable work) {
    try {
      return start(name, work).join(limit);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private Thread create(String name, int stackSize, Runnable work, Consumer<Death> cleanUp) {
    Thread thread = new Thread(null, work, "convene-" + name, stackSize);
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler((dead, cause) -> died(dead, cause, cleanUp));
    return thread;
  }

  private void died(Thread thread, Throwable cause, Consumer<Death> cleanUp) {
    Death death = cause instanceof Death earlier ? earlier : new Death(thread, cause);
    List<Consumer<Death>> told = watchers();
    try {
      cleanUp.accept(death);
    } finally {
      told.forEach(watcher -> watcher.accept(death));
    }
    if (told.isEmpty()) {
      thread.getThreadGroup().uncaughtException(thread, cause);
    }
  }

  private synchronized List<Consumer<Death>> watchers() {
    return List.copyOf(watchers);
  }

  private synchronized void unwatch(Consumer<Death> watcher) {
    watchers.remove(watcher);
  }
}
