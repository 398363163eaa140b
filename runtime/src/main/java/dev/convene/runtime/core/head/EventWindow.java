package dev.convene.runtime.core.head;

import dev.convene.runtime.core.exchange.Quota;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.MemoryBudget;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The flow control of the events that go down to one job's hosts. After each {@link #SIZE} bytes it
 * asks the Nodes to confirm. While one such question is open and as much again has been sent, the
 * ranks that raise events are not answered, which slows them to the pace of the slowest link.
 */
final class EventWindow {
  private static final int SIZE = 256 << 10;

  private final int job;
  private final MemoryBudget.Account memory;
  private final Consumer<Message> root;
  private final List<Runnable> unanswered = new ArrayList<>();

  /** The weight of the events before the open question, or 0 if none is open. */
  private long awaited;

  private long later;
  private boolean closed;

  EventWindow(int job, MemoryBudget.Account memory, Consumer<Message> root) {
    this.job = job;
    this.memory = memory;
    this.root = root;
  }

  /** Sends an event, and runs {@code accepted} when there is room for more. */
  void send(Message.DeliverEvent delivery, Consumer<Boolean> accepted) {
    long weight = Quota.weight(delivery.event());
    if (closed || !memory.tryTake(weight)) {
      accepted.accept(closed);
      return;
    }
    root.accept(delivery);
    later += weight;
    askIfFull();
    if (later < SIZE) {
      accepted.accept(true);
    } else {
      unanswered.add(() -> accepted.accept(true));
    }
  }

  /** The Nodes have confirmed. */
  void taken() {
    memory.give(awaited);
    awaited = 0;
    askIfFull();
    unanswered.forEach(Runnable::run);
    unanswered.clear();
  }

  /** The job's ranks have ended. */
  void close() {
    closed = true;
    later = 0;
    memory.close();
    taken();
  }

  private void askIfFull() {
    if (awaited == 0 && later >= SIZE) {
      awaited = later;
      later = 0;
      root.accept(new Message.AwaitEvents(job));
    }
  }
}
