package dev.convene.runtime.job;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Some of what a rank wrote: whole lines, except as {@link Streams.Unfinished} allows. The array is
 * handed on without a copy, so nobody may change it.
 */
@SuppressWarnings("ArrayRecordComponent")
public record Output(int rank, StreamName stream, byte[] bytes) {
  /** The bytes as UTF-8. */
  public String text() {
    return new String(bytes, UTF_8);
  }
}
