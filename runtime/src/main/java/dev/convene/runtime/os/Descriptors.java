package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** Opens, reads and closes file descriptors. All that are made here are close-on-exec. */
final class Descriptors {
  static final int O_RDONLY = Libc.constant("O_RDONLY");
  static final int O_WRONLY = Libc.constant("O_WRONLY");
  static final int O_RDWR = Libc.constant("O_RDWR");
  static final int O_CREAT = Libc.constant("O_CREAT");
  static final int O_EXCL = Libc.constant("O_EXCL");
  static final int O_TRUNC = Libc.constant("O_TRUNC");
  static final int O_APPEND = Libc.constant("O_APPEND");
  static final int O_NONBLOCK = Libc.constant("O_NONBLOCK");
  static final int POLLIN = Libc.constant("POLLIN");

  private static final int ALWAYS = Libc.constant("O_CLOEXEC") | Libc.constant("O_NOCTTY");
  private static final int F_SETFL = Libc.constant("F_SETFL");
  private static final int POLLOUT = Libc.constant("POLLOUT");
  private static final int CHUNK = 8192;

  /** The two ends of a pipe or a socket pair, or the two sides of a pseudo-terminal. */
  record Ends(int read, int write) {}

  private Descriptors() {}

  /** Returns a descriptor, or a negated errno. */
  static int open(String path, int flags, int mode) {
    return Libc.open(WorkerThreads.path(path), flags | ALWAYS, mode);
  }

  static Ends pipe() {
    int[] ends = new int[2];
    Libc.must("pipe", Libc.pipe(ends));
    return new Ends(ends[0], ends[1]);
  }

  static Ends socketPair() {
    int[] ends = new int[2];
    Libc.must("socketpair", Libc.socketpair(ends));
    return new Ends(ends[0], ends[1]);
  }

  static void makeNonBlocking(int descriptor) {
    Libc.must("fcntl", Libc.fcntl(descriptor, F_SETFL, O_NONBLOCK));
  }

  /** Does nothing for a negative number. */
  static void close(int descriptor) {
    if (descriptor >= 0) {
      Libc.close(descriptor);
    }
  }

  /** Reads to the end, to an error, or to a little past the limit, whichever is first. */
  static byte[] readAll(int descriptor, int limit) {
    ByteWriter all = new ByteWriter();
    byte[] chunk;
    while (all.size() <= limit
        && (chunk = Libc.read(descriptor, CHUNK)) != null
        && chunk.length > 0) {
      all.bytes(chunk);
    }
    return all.toArray();
  }

  /** Writes some of the bytes, and moves past those. Returns their number, or a negated errno. */
  static int write(int descriptor, ByteBuffer bytes) {
    int count =
        Libc.write(
            descriptor, bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    bytes.position(bytes.position() + Math.max(count, 0));
    return count;
  }

  /** Writes all the bytes, even to a non-blocking descriptor. Returns 0 or a negated errno. */
  static int writeAll(int descriptor, ByteBuffer bytes) {
    for (ByteBuffer rest = bytes.duplicate(); rest.hasRemaining(); ) {
      int count = write(descriptor, rest);
      if (count == -Errno.EAGAIN) {
        Libc.poll(descriptor, -1, POLLOUT, -1);
      } else if (count < 0) {
        return count;
      }
    }
    return 0;
  }

  /** The start of a file, if it can be opened. A FIFO with no writer reads as empty. */
  static Optional<byte[]> readFile(String path, int limit) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK, 0);
    if (descriptor == -Errno.EAGAIN) {
      // The file exists, and another process has a lease on it, as an NFS server may.
      descriptor = open(path, O_RDONLY, 0);
    }
    if (descriptor < 0) {
      return Optional.empty();
    }
    byte[] bytes = readAll(descriptor, limit);
    close(descriptor);
    return Optional.of(bytes);
  }

  /** A piece of a file, which is short only at the file's end or if it cannot be read. */
  static byte[] readPiece(String path, long offset, int length) {
    int file = open(path, O_RDONLY | O_NONBLOCK, 0);
    if (file < 0) {
      return new byte[0];
    }
    Libc.seek(file, offset);
    byte[] bytes = readAll(file, length - 1);
    close(file);
    return Arrays.copyOf(bytes, Math.min(length, bytes.length));
  }
}
