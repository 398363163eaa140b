package dev.convene.runtime.os;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The terminal of a full-screen command such as {@code top}: its size, and unbuffered keys. */
public final class FullScreen implements AutoCloseable {
  private static final int LINES_AND_ECHO = Libc.constant("ICANON") | Libc.constant("ECHO");

  /** Rows and columns. */
  public record Size(int rows, int columns) {}

  private final byte @Nullable [] savedModes = Libc.tcgetattr(0);
  private boolean hasKeys = savedModes != null;

  public FullScreen() {
    setModes(LINES_AND_ECHO);
  }

  public static boolean isAvailable() {
    return Libc.isatty(1);
  }

  public Size size() {
    int[] size = new int[2];
    Libc.windowSize(1, size);
    return size[0] == 0 ? new Size(24, 80) : new Size(size[0], size[1]);
  }

  /** The next key, or -1 if none comes in that time. */
  public int key(Duration limit) {
    if (Libc.poll(hasKeys ? 0 : -1, -1, Descriptors.POLLIN, (int) limit.toMillis()) < 0) {
      return -1;
    }
    byte[] key = Libc.read(0, 1);
    hasKeys = key != null && key.length == 1;
    return key != null && hasKeys ? key[0] & 0xff : -1;
  }

  @Override
  public void close() {
    setModes(0);
  }

  private void setModes(int clearedLocalFlags) {
    if (savedModes != null) {
      Libc.tcsetattr(0, savedModes, clearedLocalFlags);
    }
  }
}
