package dev.convene.comm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.comm.CommException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A failure, from when the engine finds it until it is thrown in the thread that it concerns. */
record CommFailure(Reason reason, String message, @Nullable Throwable cause) {
  /** So that it fits the smallest frame. */
  private static final int MAX_BYTES = 2000;

  CommFailure(Reason reason, String message) {
    this(reason, message, null);
  }

  static CommFailure fromBytes(MemorySegment bytes) {
    String[] parts = new String(bytes.toArray(JAVA_BYTE), UTF_8).split(" ", 2);
    return new CommFailure(Reason.valueOf(parts[0]), parts[1]);
  }

  /** For a peer, which gets no cause. */
  byte[] toBytes() {
    byte[] bytes = (reason + " " + message).getBytes(UTF_8);
    return Arrays.copyOf(bytes, Math.min(bytes.length, MAX_BYTES));
  }

  CommException toException() {
    return new CommException(reason, message, cause);
  }
}
