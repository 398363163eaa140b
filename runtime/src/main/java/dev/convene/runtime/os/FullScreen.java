package dev.convene.runtime.os;

import java.time.Duration;

/** The terminal of a full-screen command such as {@code top}: its size, and unbuffered keys. */
public final class FullScreen implements AutoCloseable {
  private static final int TIOCGWINSZ = 0x5413;
  private static final int TERMIOS_SIZE = 64;
  private static final int LOCAL_FLAGS = 12;
  private static final int LINES_AND_ECHO = 2 | 8;

  /** Rows and columns. */
  public record Size(int rows, int columns) {}

  private final NativeMemory saved = new NativeMemory(TERMIOS_SIZE);
  private boolean hasKeys = Libc.TCGETATTR.call(0, saved.address()) == 0;
  private final boolean changed = hasKeys;

  public FullScreen() {
    if (changed) {
      NativeMemory keys =
          NativeMemory.scratch().put(0, saved.get(0, TERMIOS_SIZE), 0, TERMIOS_SIZE);
      Libc.TCSETATTR.call(
          0, 0, keys.putInt(LOCAL_FLAGS, saved.getInt(LOCAL_FLAGS) & ~LINES_AND_ECHO).address());
    }
  }

  public static boolean isAvailable() {
    return Libc.ISATTY.call(1) == 1;
  }

  public Size size() {
    NativeMemory size = NativeMemory.scratch().zero(8);
    Libc.IOCTL.call(1, TIOCGWINSZ, size.address());
    return size.getShort(0) == 0 ? new Size(24, 80) : new Size(size.getShort(0), size.getShort(2));
  }

  /** The next key, or -1 if none comes in that time. */
  public int key(Duration limit) {
    NativeMemory buffer =
        NativeMemory.scratch().zero(8).putInt(0, hasKeys ? 0 : -1).putShort(4, EventLoop.READABLE);
    if (Libc.POLL.call(buffer.address(), 1, limit.toMillis()) <= 0) {
      return -1;
    }
    hasKeys = Libc.READ.call(0, buffer.address(), 1) == 1;
    return hasKeys ? buffer.getByte(0) : -1;
  }

  @Override
  public void close() {
    if (changed) {
      Libc.TCSETATTR.call(0, 0, saved.address());
    }
  }
}
