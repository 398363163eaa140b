package dev.convene.buffer;

/**
 * The name of a process: a value of {@link Types#NAME}.
 *
 * @param jobId its job, unsigned
 * @param vpid its rank in that job, unsigned
 */
public record ProcessName(int jobId, int vpid) {
  /** {@return both numbers, unsigned, as in {@code [7,0]}} */
  @Override
  public String toString() {
    return "[" + Integer.toUnsignedString(jobId) + "," + Integer.toUnsignedString(vpid) + "]";
  }
}
