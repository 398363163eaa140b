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
 * Merges one output stream of a job from a Node's sources, and sends it to the parent. A source
 * gets credit back only when its bytes have gone on under the Node's own window. So a slow reader
 * slows the ranks on every host, a Node holds at most one window for each source, and the links
 * stay free for other messages.
 */
final class OutputMerger {
  private record Waiting(int source, Output output) {}

  private final Consumer<Output> parent;
  private final BiConsumer<Integer, Integer> sendCredit;
  private final Deque<Waiting> queue = new ArrayDeque<>();
  private final Map<Integer, Integer> owedCredit = new HashMap<>();
  private final OutputWindow window = new OutputWindow(0);
  private boolean discarding;

  /** {@code sendCredit} takes a source, and the bytes to credit it with. */
  OutputMerger(Consumer<Output> parent, BiConsumer<Integer, Integer> sendCredit) {
    this.parent = parent;
    this.sendCredit = sendCredit;
  }

  void add(int source, Output output) {
    queue.add(new Waiting(source, output));
    flow();
  }

  void credit(int bytes) {
    window.credit(bytes);
    flow();
  }

  /** Drops all output from now on, because the parent is gone. The sources still get credit. */
  void discard() {
    discarding = true;
    flow();
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  private void flow() {
    while ((discarding || window.isOpen()) && !queue.isEmpty()) {
      Waiting next = queue.remove();
      if (!discarding) {
        window.sent(next.output());
        parent.accept(next.output());
      }
      // Credit goes back a quarter of a window at a time. That cannot block a source: one that
      // waits has sent a whole window.
      int owed = owedCredit.merge(next.source(), OutputWindow.weight(next.output()), Integer::sum);
      if (owed >= OutputWindow.SIZE / 4) {
        sendCredit.accept(next.source(), owedCredit.remove(next.source()));
      }
    }
  }
}
