package dev.convene.comm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.comm.CommException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A failure that progress has found, kept until the thread that it concerns throws it. */
record CommFailure(Reason reason, String message, @Nullable Throwable cause) {
  /** The limit of {@link #toBytes}, so that the result fits in one frame of any link. */
  private static final int MAX_BYTES = 2000;

  CommFailure(Reason reason, String message) {
    this(reason, message, null);
  }

  static CommFailure fromBytes(MemorySegment bytes) {
    String[] parts = new String(bytes.toArray(JAVA_BYTE), UTF_8).split(" ", 2);
    return new CommFailure(Reason.valueOf(parts[0]), parts[1]);
  }

  /** The reason and the message, to send to a peer. The cause is left out. */
  byte[] toBytes() {
    byte[] bytes = (reason + " " + message).getBytes(UTF_8);
    return Arrays.copyOf(bytes, Math.min(bytes.length, MAX_BYTES));
  }

  CommException toException() {
    return new CommException(reason, message, cause);
  }
}
