package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteWriter;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Opens, reads and closes file descriptors. All that are made here are close-on-exec. */
final class Descriptors {
  static final int O_RDONLY = 0;
  static final int O_WRONLY = 1;
  static final int O_RDWR = 2;
  static final int O_CREAT = 0x40;
  static final int O_NOCTTY = 0x100;
  static final int O_TRUNC = 0x200;
  static final int O_APPEND = 0x400;
  static final int O_NONBLOCK = 0x800;
  static final int O_ASYNC = 0x2000;
  static final int O_CLOEXEC = 0x80000;
  static final int F_SETFL = 4;

  /** The two ends of a pipe, or the two sides of a pseudo-terminal. */
  record Ends(int read, int write) {}

  private Descriptors() {}

  /** Returns a descriptor, or a negated errno. */
  static int open(String path, int flags, int mode) {
    return Libc.OPEN.call(NativeMemory.path(path), flags | O_CLOEXEC | O_NOCTTY, mode);
  }

  static Ends pipe() {
    NativeMemory ends = NativeMemory.scratch();
    Libc.PIPE2.must(ends.address(), O_CLOEXEC);
    return new Ends(ends.getInt(0), ends.getInt(4));
  }

  static void close(int descriptor) {
    Libc.CLOSE.call(descriptor);
  }

  /** Reads to the end, to an error, or to a little past the limit, whichever is first. */
  static byte[] readAll(int descriptor, int limit) {
    NativeMemory chunk = NativeMemory.scratch();
    ByteWriter all = new ByteWriter();
    int count;
    while (all.size() <= limit
        && (count = Libc.READ.call(descriptor, chunk.address(), chunk.size())) > 0) {
      all.bytes(chunk.get(0, count));
    }
    return all.toArray();
  }

  /**
   * Writes everything, through {@code room}, even to a non-blocking descriptor. Returns 0 or a
   * negated errno.
   */
  static int writeAll(int descriptor, ByteBuffer bytes, NativeMemory buffer) {
    for (int done = 0; done < bytes.remaining(); ) {
      int length = Math.min(bytes.remaining() - done, buffer.size());
      buffer.put(0, bytes.array(), bytes.arrayOffset() + bytes.position() + done, length);
      int count = Libc.WRITE.call(descriptor, buffer.address(), length);
      if (count == -Errno.EAGAIN) {
        Libc.POLL.call(
            buffer.putInt(0, descriptor).putShort(4, EventLoop.WRITABLE).address(), 1, -1);
      } else if (count < 0) {
        return count;
      } else {
        done += count;
      }
    }
    return 0;
  }

  /** The start of a file, if it can be opened. A FIFO with no writer reads as empty. */
  static Optional<byte[]> readFile(String path, int limit) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK, 0);
    if (descriptor < 0) {
      return Optional.empty();
    }
    byte[] bytes = readAll(descriptor, limit);
    close(descriptor);
    return Optional.of(bytes);
  }
}
