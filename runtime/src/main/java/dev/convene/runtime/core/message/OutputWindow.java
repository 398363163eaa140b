package dev.convene.runtime.core.message;

import dev.convene.runtime.job.Output;

/**
 * The credit flow control of one output stream over one hop. The sender may send while less than
 * {@link #SIZE} is uncredited, and the receiver gives credit back for what it has passed on.
 */
public final class OutputWindow {
  public static final int SIZE = 1 << 20;

  private final int maxExcess;
  private int uncredited;

  /** {@code maxExcess} is how far past {@link #SIZE} the sender may be, and still send a piece. */
  public OutputWindow(int maxExcess) {
    this.maxExcess = maxExcess;
  }

  /** How much of a window a piece takes. A small piece costs more memory than its bytes. */
  public static int weight(Output output) {
    return output.bytes().length + 64;
  }

  public boolean isOpen() {
    return uncredited < SIZE;
  }

  public int uncredited() {
    return uncredited;
  }

  public void sent(Output output) {
    assert uncredited < SIZE + maxExcess : "output past a full window: " + uncredited;
    uncredited += weight(output);
  }

  public void credit(int bytes) {
    assert bytes <= uncredited : "credit of " + bytes + " for " + uncredited + " sent";
    uncredited -= bytes;
  }
}
