package dev.convene.comm;

import dev.convene.comm.ProgressEngine.WaitCondition;
import org.jspecify.annotations.Nullable;

/** What a {@link Request} stands for. Its condition is met when it has succeeded or failed. */
interface Operation extends WaitCondition {
  @Nullable CommFailure failure();

  /** The status of an operation that has succeeded. It is called once, by the program's thread. */
  Status complete();

  /** Ends it with this failure if it has not begun, and returns whether it did. */
  default boolean cancel(CommFailure cause) {
    return false;
  }

  /** The rank at the other end, or -1. */
  default int otherRank() {
    return -1;
  }
}
