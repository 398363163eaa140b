package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.RawText;
import java.util.Arrays;
import java.util.List;

/** The end of a process's stderr, kept to be quoted if the process fails. */
public final class StderrTail {
  private static final int MIN_BYTES = 1024;

  /** Enough for the 1,024 frames of a JVM's stack overflow. */
  private static final int MAX_BYTES = 64 << 10;

  private static final int HOST_BYTES = 4 << 20;
  private static final int PLAIN_LINES = 5;

  private final int capacity;

  /** It grows to the capacity, and is a ring from then on. */
  private byte[] ring = {};

  private long written;

  public StderrTail() {
    capacity = MIN_BYTES;
  }

  /** The tail of one of so many ranks on this host, which share the memory for tails. */
  StderrTail(int ranksOnHost) {
    capacity = Math.clamp(HOST_BYTES / ranksOnHost, MIN_BYTES, MAX_BYTES);
  }

  public void add(byte[] bytes) {
    long total = written + bytes.length;
    if (ring.length < Math.min(total, capacity)) {
      ring = Arrays.copyOf(ring, (int) Math.min(2 * total, capacity));
    }
    int fresh = Math.min(bytes.length, capacity);
    int at = (int) ((total - fresh) % capacity);
    int first = Math.min(fresh, capacity - at);
    System.arraycopy(bytes, bytes.length - fresh, ring, at, first);
    System.arraycopy(bytes, bytes.length - fresh + first, ring, 0, fresh - first);
    written = total;
  }

  /** The traceback that it ends with, or else its last lines. They are made safe to print. */
  public List<String> lines() {
    List<String> traceback = Tracebacks.last(lastLines(capacity));
    if (!traceback.isEmpty()) {
      return traceback;
    }
    List<String> lines = lastLines(MIN_BYTES);
    return lines.subList(Math.max(0, lines.size() - PLAIN_LINES), lines.size());
  }

  private List<String> lastLines(int maxBytes) {
    byte[] tail = new byte[(int) Math.min(written, maxBytes)];
    for (int i = 0; i < tail.length; i++) {
      tail[i] = ring[(int) ((written - tail.length + i) % capacity)];
    }
    // Colour codes are dropped, and so are blank lines and the dashes around Open MPI's messages.
    return ((written > tail.length ? "..." : "") + RawText.decode(tail))
        .replaceAll("\033\\[[0-9;]*[mK]", "")
        .lines()
        .filter(line -> !line.replace('-', ' ').isBlank())
        .map(RawText::printable)
        .toList();
  }
}
