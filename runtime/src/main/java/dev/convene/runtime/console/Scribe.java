package dev.convene.runtime.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes on a thread of its own, because a write to a file or an inherited descriptor may block.
 * Its queue is bounded by the window that the ranks' output must fit.
 */
final class Scribe {
  /** Where the bytes go. */
  interface Target {
    void write(ByteBuffer bytes) throws JobException;
  }

  private record Entry(Target target, Consumer<ByteWriter> text, Runnable written) {}

  private static final int BATCH_BYTES = 1 << 16;

  private final Consumer<Failure> broken;
  private final Deque<Entry> queue = new ArrayDeque<>();
  private boolean started;

  /** {@code broken} hears that a write failed. Whatever else is for that target is dropped. */
  Scribe(Consumer<Failure> broken) {
    this.broken = broken;
  }

  /** All three are called on the scribe's thread, in the order of the calls to this. */
  synchronized void write(Target target, Consumer<ByteWriter> text, Runnable written) {
    queue.add(new Entry(target, text, written));
    notifyAll();
    if (!started) {
      started = true;
      Thread.ofPlatform().name("convene-scribe").daemon().start(this::run);
    }
  }

  private void run() {
    ByteWriter batch = new ByteWriter();
    List<Runnable> receipts = new ArrayList<>();
    Set<Target> failed = new HashSet<>();
    for (Target target = awaitWork(); target != null; target = awaitWork()) {
      Entry entry;
      while (batch.size() < BATCH_BYTES && (entry = next(target)) != null) {
        entry.text().accept(batch);
        receipts.add(entry.written());
      }
      try {
        if (!failed.contains(target)) {
          target.write(batch.view());
        }
      } catch (JobException e) {
        failed.add(target);
        broken.accept(e.failure());
      }
      batch.clear();
      receipts.forEach(Runnable::run);
      receipts.clear();
    }
  }

  private synchronized @Nullable Target awaitWork() {
    try {
      while (queue.isEmpty()) {
        wait();
      }
      return queue.element().target();
    } catch (InterruptedException e) {
      return null;
    }
  }

  private synchronized @Nullable Entry next(Target target) {
    return !queue.isEmpty() && queue.element().target().equals(target) ? queue.remove() : null;
  }
}
