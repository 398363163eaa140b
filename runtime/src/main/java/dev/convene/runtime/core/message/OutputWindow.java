package dev.convene.runtime.core.message;

import dev.convene.runtime.job.Output;

/** How much output may be on its way over one hop, before its reader has taken any. */
public final class OutputWindow {
  public static final int SIZE = 1 << 20;

  private OutputWindow() {}

  /** How much of it a piece takes up. A small one costs more memory than its bytes. */
  public static int weight(Output output) {
    return output.bytes().length + 64;
  }
}
