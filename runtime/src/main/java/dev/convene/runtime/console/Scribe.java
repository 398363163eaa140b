package dev.convene.runtime.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.linux.Outlet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes to one outlet on a thread of its own, because a write to an inherited descriptor may
 * block. Its queue is bounded by the window that the ranks' output must fit.
 */
final class Scribe {
  private record Entry(Consumer<ByteWriter> text, Runnable written) {}

  private static final int BATCH_BYTES = 1 << 16;

  private final Outlet outlet;
  private final Consumer<Failure> broken;
  private final Deque<Entry> queue = new ArrayDeque<>();
  private boolean started;

  /** {@code broken} hears, once, that a write failed. What comes after that is dropped. */
  Scribe(Outlet outlet, Consumer<Failure> broken) {
    this.outlet = outlet;
    this.broken = broken;
  }

  /** Both functions are called on the scribe's thread, in the order of the calls to this. */
  synchronized void write(Consumer<ByteWriter> text, Runnable written) {
    queue.add(new Entry(text, written));
    notifyAll();
    if (!started) {
      started = true;
      Thread.ofPlatform().name("convene-scribe").daemon().start(this::run);
    }
  }

  private void run() {
    ByteWriter batch = new ByteWriter();
    List<Runnable> receipts = new ArrayList<>();
    Optional<Failure> failure = Optional.empty();
    while (awaitWork()) {
      Entry entry;
      while (batch.size() < BATCH_BYTES && (entry = next()) != null) {
        entry.text().accept(batch);
        receipts.add(entry.written());
      }
      if (failure.isEmpty()) {
        failure = outlet.write(batch.view());
        failure.ifPresent(broken);
      }
      batch.clear();
      receipts.forEach(Runnable::run);
      receipts.clear();
    }
  }

  private synchronized boolean awaitWork() {
    try {
      while (queue.isEmpty()) {
        wait();
      }
      return true;
    } catch (InterruptedException e) {
      return false;
    }
  }

  private synchronized @Nullable Entry next() {
    return queue.poll();
  }
}
