package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.job.Output;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * One stream of a job on its way through a Node. Each source has a window, and earns credit only as
 * its bytes go on under the Node's own. So a slow reader slows the ranks on every host, a Node
 * holds a window for each child at most, and the links stay free for other messages.
 */
final class OutputMerger {
  private record Waiting(int source, Output output) {}

  private final Consumer<Output> parent;
  private final BiConsumer<Integer, Integer> creditor;
  private final Deque<Waiting> queue = new ArrayDeque<>();
  private final Map<Integer, Integer> earned = new HashMap<>();
  private long credit = OutputWindow.SIZE;

  /** {@code creditor} takes a source, and the bytes to credit it with. */
  OutputMerger(Consumer<Output> parent, BiConsumer<Integer, Integer> creditor) {
    this.parent = parent;
    this.creditor = creditor;
  }

  void add(int source, Output output) {
    queue.add(new Waiting(source, output));
    flow();
  }

  void credit(int bytes) {
    credit += bytes;
    flow();
  }

  /** From now on, waits for no credit. */
  void discard() {
    credit = Long.MAX_VALUE / 2;
    flow();
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  private void flow() {
    while (credit > 0 && !queue.isEmpty()) {
      Waiting next = queue.remove();
      credit -= OutputWindow.weight(next.output());
      parent.accept(next.output());
      // In lumps, which a source with a whole window never waits for.
      if (earned.merge(next.source(), OutputWindow.weight(next.output()), Integer::sum)
          >= OutputWindow.SIZE / 4) {
        creditor.accept(next.source(), earned.remove(next.source()));
      }
    }
  }
}
