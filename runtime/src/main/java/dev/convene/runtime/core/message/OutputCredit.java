package dev.convene.runtime.core.message;

import dev.convene.runtime.core.platform.MemoryBudget;
import java.util.function.IntConsumer;

/**
 * The receiver's side of an {@link OutputWindow}. It gives credit back for what has been passed on.
 * It widens the window of a sender that writes much, if the memory budget allows.
 */
public final class OutputCredit {
  private static final int WIDENING = OutputWindow.SIZE - OutputWindow.INITIAL;

  private final MemoryBudget.Account memory;
  private final IntConsumer send;
  private int window = OutputWindow.INITIAL;
  private long arrived;
  private int owed;

  /** A wide window stays on the account until that is closed. */
  public OutputCredit(MemoryBudget.Account memory, IntConsumer send) {
    this.memory = memory;
    this.send = send;
  }

  public void arrived(int weight) {
    arrived += weight;
    if (window < OutputWindow.SIZE && arrived >= window / 2 && memory.tryTake(WIDENING)) {
      window = OutputWindow.SIZE;
      send.accept(WIDENING);
    }
  }

  public void passedOn(int weight) {
    // Credit goes back a quarter of a window at a time. That cannot block a sender: one that waits
    // has sent a whole window.
    owed += weight;
    if (owed >= window / 4) {
      int credit = owed;
      owed = 0;
      send.accept(credit);
    }
  }
}
