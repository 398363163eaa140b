package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.OutputCredit;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Output;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Merges one output stream of a job from a Node's sources, and sends it to the parent. A source
 * gets credit back only when its bytes have gone on under the Node's own window. So a slow reader
 * slows the ranks on every host, a Node holds at most one window for each source, and the links
 * stay free for other messages.
 *
 * <p>The sources take turns, but nothing comes between the pieces of a long line.
 */
final class OutputMerger {
  private final class Source {
    final Deque<Message.Wrote> queue = new ArrayDeque<>();
    final OutputCredit credit;
    Message.@Nullable Wrote unfinished;

    Source(int number) {
      credit = new OutputCredit(memory, bytes -> sendCredit.accept(number, bytes));
    }
  }

  private final MemoryBudget.Account memory;
  private final Consumer<Message> parent;
  private final BiConsumer<Integer, Integer> sendCredit;
  private final Map<Integer, Source> sources = new HashMap<>();
  private final Deque<Source> waiting = new ArrayDeque<>();
  private final OutputWindow window = new OutputWindow();

  /** The source whose long line is going out. It is not among those that wait. */
  private @Nullable Source midLine;

  private boolean discarding;

  /** {@code sendCredit} takes a source, and the bytes to credit it with. */
  OutputMerger(
      MemoryBudget.Account memory,
      Consumer<Message> parent,
      BiConsumer<Integer, Integer> sendCredit) {
    this.memory = memory;
    this.parent = parent;
    this.sendCredit = sendCredit;
  }

  void add(int number, Message.Wrote wrote) {
    Source source = sources.computeIfAbsent(number, Source::new);
    source.credit.arrived(OutputWindow.weight(wrote.output()));
    source.unfinished = wrote.continued() ? wrote : null;
    if (source.queue.isEmpty() && !source.equals(midLine)) {
      waiting.add(source);
    }
    source.queue.add(wrote);
    flow();
  }

  /** Ends the line that a lost child has begun, since its rest will never come. */
  void lost(int child) {
    Message.Wrote last = sources.containsKey(child) ? sources.get(child).unfinished : null;
    if (last != null) {
      Output nothing = new Output(last.output().rank(), last.output().stream(), new byte[0]);
      add(child, new Message.Wrote(last.job(), nothing, false));
    }
  }

  void credit(int bytes) {
    window.credit(bytes);
    flow();
  }

  /** Drops all output from now on, because the parent is gone. The sources still get credit. */
  void discard() {
    discarding = true;
    if (midLine != null && !midLine.queue.isEmpty()) {
      waiting.add(midLine);
    }
    midLine = null;
    flow();
  }

  boolean isEmpty() {
    return waiting.isEmpty() && midLine == null;
  }

  private void flow() {
    while (discarding || window.isOpen()) {
      Source source = midLine != null ? midLine : waiting.poll();
      if (source == null || source.queue.isEmpty()) {
        return;
      }
      Message.Wrote next = source.queue.remove();
      midLine = next.continued() && !discarding ? source : null;
      if (midLine == null && !source.queue.isEmpty()) {
        waiting.add(source);
      }
      if (!discarding) {
        window.sent(next.output());
        parent.accept(next);
      }
      source.credit.passedOn(OutputWindow.weight(next.output()));
    }
  }
}
