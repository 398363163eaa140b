package dev.convene.runtime.core.message;

import dev.convene.runtime.job.Output;

/**
 * The sender's side of the flow control of one output stream over one hop. It may send while it has
 * credit. It starts with {@link #INITIAL} bytes, and gets more from an {@link OutputCredit}.
 */
public final class OutputWindow {
  /** What a sender may have under way without asking. A job that writes little needs no more. */
  public static final int INITIAL = 128 << 10;

  /** What it may have under way once the receiver has set the memory aside. */
  public static final int SIZE = 1 << 20;

  private int credit = INITIAL;

  /** How much of a window a piece takes. A small piece costs more memory than its bytes. */
  public static int weight(Output output) {
    return output.bytes().length + 64;
  }

  public boolean isOpen() {
    return credit > 0;
  }

  public void sent(Output output) {
    assert isOpen() : "output past a full window";
    credit -= weight(output);
  }

  public void credit(int bytes) {
    credit += bytes;
    assert credit <= SIZE : "more credit than a window: " + credit;
  }
}
