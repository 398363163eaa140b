package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes on a thread of its own, because a write to a file or an inherited descriptor may block. It
 * joins consecutive writes to one target into one system call. The jobs' output windows bound its
 * queue.
 */
final class OutputWriter {
  /** Where the bytes go. */
  interface Target {
    void write(ByteBuffer bytes) throws JobException;
  }

  /**
   * The callbacks of a write. {@code onDone} always runs, after {@code onFailure} if the write
   * failed.
   */
  record Completion(Consumer<Failure> onFailure, Runnable onDone) {}

  private record Entry(Target target, Consumer<ByteWriter> text, Completion completion) {}

  private static final int BATCH_BYTES = 1 << 16;
  private static final long IDLE_MILLIS = 10_000;

  private final Deque<Entry> queue = new ArrayDeque<>();
  private boolean running;

  /**
   * Queues a write. All three arguments are called on the writer's thread, in the queue's order.
   */
  synchronized void write(Target target, Consumer<ByteWriter> text, Completion completion) {
    queue.add(new Entry(target, text, completion));
    notifyAll();
    if (!running) {
      running = true;
      Thread.ofPlatform().name("convene-output-writer").daemon().start(this::run);
    }
  }

  private void run() {
    ByteWriter batch = new ByteWriter();
    List<Completion> completions = new ArrayList<>();
    for (Target target = awaitWork(); target != null; target = awaitWork()) {
      Entry entry;
      while (batch.size() < BATCH_BYTES && (entry = next(target)) != null) {
        entry.text().accept(batch);
        completions.add(entry.completion());
      }
      try {
        target.write(batch.view());
      } catch (JobException e) {
        completions.forEach(completion -> completion.onFailure().accept(e.failure()));
      }
      batch.clear();
      completions.forEach(completion -> completion.onDone().run());
      completions.clear();
    }
  }

  /** The target of the next write, or null if the thread has been idle for long and should end. */
  @SuppressWarnings("WaitNotInLoop")
  private synchronized @Nullable Target awaitWork() {
    try {
      if (queue.isEmpty()) {
        wait(IDLE_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    running = !queue.isEmpty();
    return running ? queue.element().target() : null;
  }

  private synchronized @Nullable Entry next(Target target) {
    return !queue.isEmpty() && queue.element().target().equals(target) ? queue.remove() : null;
  }
}
