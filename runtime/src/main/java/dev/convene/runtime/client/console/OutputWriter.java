package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Times;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes on a thread of its own, because a write to a file or an inherited descriptor may block. It
 * joins consecutive writes to one target into one system call. The jobs' output windows bound its
 * queue.
 *
 * <p>A writer of files is {@link #watch}ed: a call that stalls is reported. Once its owner has
 * stopped waiting, a stalled writer is <i>abandoned</i>. Its writes are then dropped, and complete
 * at once. Every write completes exactly once. If the thread dies, the writes that it has not
 * completed to the end fail, so their callbacks may run twice.
 */
public final class OutputWriter {
  /** Where the bytes go. */
  public interface Target {
    void write(ByteBuffer bytes) throws JobException;
  }

  /**
   * The callbacks of a write. {@code onDone} always runs, after {@code onFailure} if the write
   * failed.
   */
  public record Completion(Consumer<Failure> onFailure, Runnable onDone) {}

  private record Entry(Target target, Consumer<ByteWriter> text, Completion completion) {}

  private static final int BATCH_BYTES = 1 << 16;

  /** A buffer that a long line has made larger than this is not kept. */
  private static final int KEPT_BYTES = 1 << 20;

  private static final long IDLE_MILLIS = 10_000;

  /** How long a call may take once nobody wants to wait for it. */
  private static final Duration GIVE_UP = Duration.ofMillis(500);

  /** The file that a call may be waiting for, as a message names it. */
  private volatile String file = "";

  /** The completions that have not run to their end. Only the writer's thread uses them. */
  private final Deque<Completion> due = new ArrayDeque<>();

  // Guarded by this.
  private final Deque<Entry> queue = new ArrayDeque<>();
  private final List<Completion> underWay = new ArrayList<>();
  private boolean running;
  private boolean retired;
  private boolean abandoned;
  private @Nullable Consumer<String> notices;
  private Duration stallAfter = Duration.ZERO;
  private Duration stalled = Duration.ZERO;
  private OptionalLong patienceEnd = OptionalLong.empty();

  /** From now on, {@code stalls} is told of each call that takes so long. */
  public synchronized void watch(String name, Duration limit, Consumer<String> stalls) {
    file = name;
    stallAfter = limit;
    notices = stalls;
  }

  /** After this delay, a call that stalls makes the writer abandoned. */
  public synchronized void stopWaiting(Duration delay) {
    long end =
        System.nanoTime() + Math.min(TimeUnit.NANOSECONDS.convert(delay), Long.MAX_VALUE / 4);
    if (patienceEnd.isEmpty() || end - patienceEnd.getAsLong() < 0) {
      patienceEnd = OptionalLong.of(end);
    }
  }

  /** The file that has stalled, if the writer is abandoned. */
  public synchronized Optional<String> abandonedAt() {
    return abandoned ? Optional.of(file) : Optional.empty();
  }

  /**
   * Queues a write. All three arguments are called on the writer's thread, in the queue's order.
   */
  public void write(Target target, Consumer<ByteWriter> text, Completion completion) {
    if (!add(new Entry(target, text, completion))) {
      completion.onDone().run();
    }
  }

  /** A target calls this before it turns to another file. */
  void turnTo(String name) {
    file = name;
  }

  /** No more writes are expected, so the thread need not wait for any. */
  synchronized void retire() {
    retired = true;
    notifyAll();
  }

  /** Called by {@link StallWatch}. */
  void tick() {
    List<Completion> dropped = new ArrayList<>();
    Consumer<String> tell = null;
    synchronized (this) {
      Duration before = stalled;
      stalled = underWay.isEmpty() ? Duration.ZERO : stalled.plus(StallWatch.TICK);
      boolean impatient =
          patienceEnd.isPresent() && System.nanoTime() - patienceEnd.getAsLong() >= 0;
      if (impatient && stalled.compareTo(GIVE_UP) >= 0) {
        abandoned = true;
        dropped.addAll(takeUnderWay());
        queue.forEach(entry -> dropped.add(entry.completion()));
        queue.clear();
      } else if (before.compareTo(stallAfter.plus(StallWatch.TICK)) < 0
          && stalled.compareTo(stallAfter.plus(StallWatch.TICK)) >= 0) {
        // The call began somewhere within its first tick, which therefore does not count.
        tell = notices;
      }
    }
    if (tell != null) {
      tell.accept(
          "Convene on %s has waited %s to write to %s; its file system may hang"
              .formatted(Invocation.hostName(), Times.format(stallAfter), file));
    }
    dropped.forEach(completion -> completion.onDone().run());
  }

  private synchronized boolean add(Entry entry) {
    if (!abandoned) {
      queue.add(entry);
      notifyAll();
      startIfNeeded();
    }
    return !abandoned;
  }

  private synchronized void startIfNeeded() {
    if (!running && !queue.isEmpty()) {
      Threads.PROCESS.start("output-writer", this::run, this::died);
      running = true;
      if (notices != null) {
        StallWatch.add(this);
      }
    }
  }

  private void run() {
    ByteWriter batch = new ByteWriter();
    for (Target target = awaitWork(); target != null; target = awaitWork()) {
      Entry entry;
      while (batch.size() < BATCH_BYTES && (entry = next(target)) != null) {
        entry.text().accept(batch);
      }
      Failure failure = null;
      try {
        target.write(batch.view());
      } catch (JobException e) {
        failure = e.failure();
      }
      batch = batch.size() > KEPT_BYTES ? new ByteWriter() : batch;
      batch.clear();
      complete(failure);
    }
  }

  private void died(Threads.Death death) {
    try {
      due.addAll(takeUnderWay());
      Failure failure = new Crash(death).failure();
      while (!due.isEmpty()) {
        Completion completion = due.remove();
        runAfter(death, () -> completion.onFailure().accept(failure));
        runAfter(death, completion.onDone());
      }
    } finally {
      restart();
    }
  }

  /** A callback that throws must not keep the later ones from running. */
  private static void runAfter(Threads.Death death, Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException | Error again) {
      death.addSuppressed(again);
    }
  }

  private synchronized void restart() {
    running = false;
    startIfNeeded();
  }

  private void complete(@Nullable Failure failure) {
    due.addAll(takeUnderWay());
    if (failure != null) {
      due.forEach(completion -> completion.onFailure().accept(failure));
    }
    while (!due.isEmpty()) {
      due.element().onDone().run();
      due.remove();
    }
  }

  /** The target of the next write, or null if the thread has been idle for long and should end. */
  @SuppressWarnings("WaitNotInLoop")
  private synchronized @Nullable Target awaitWork() {
    try {
      if (queue.isEmpty() && !retired) {
        wait(IDLE_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    running = !queue.isEmpty();
    if (!running && notices != null) {
      StallWatch.remove(this);
    }
    return running ? queue.element().target() : null;
  }

  private synchronized @Nullable Entry next(Target target) {
    if (queue.isEmpty() || !queue.element().target().equals(target)) {
      return null;
    }
    underWay.add(queue.element().completion());
    return queue.remove();
  }

  private synchronized List<Completion> takeUnderWay() {
    List<Completion> taken = new ArrayList<>(underWay);
    underWay.clear();
    stalled = Duration.ZERO;
    return taken;
  }
}
