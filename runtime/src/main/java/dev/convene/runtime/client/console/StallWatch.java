package dev.convene.runtime.client.console;

import dev.convene.runtime.os.Threads;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread that looks at the watched {@link OutputWriter}s at each tick, since a writer that is
 * stuck in a system call cannot say so itself. It runs only while one of them does.
 */
final class StallWatch {
  /** Stalls are counted in ticks, so that a process which was itself stopped blames no file. */
  static final Duration TICK = Duration.ofMillis(100);

  // These two are guarded by the class.
  private static final Set<OutputWriter> WRITERS = new HashSet<>();
  private static boolean running;

  private StallWatch() {}

  static synchronized void add(OutputWriter writer) {
    WRITERS.add(writer);
    if (!running) {
      start();
      running = true;
    }
  }

  static synchronized void remove(OutputWriter writer) {
    WRITERS.remove(writer);
  }

  private static void start() {
    Threads.PROCESS.start("stall-watch", StallWatch::run, death -> start());
  }

  private static void run() {
    List<OutputWriter> writers;
    do {
      LockSupport.parkNanos(TICK.toNanos());
      writers = writers();
      writers.forEach(OutputWriter::tick);
    } while (!writers.isEmpty());
  }

  private static synchronized List<OutputWriter> writers() {
    running = !WRITERS.isEmpty();
    return List.copyOf(WRITERS);
  }
}
