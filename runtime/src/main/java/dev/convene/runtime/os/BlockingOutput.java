package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * A file or standard stream that is written with blocking calls. The flags of an inherited file
 * descriptor are never changed, because the caller's shell shares them.
 */
public final class BlockingOutput {
  private final int descriptor;
  private final String name;

  private BlockingOutput(int descriptor, String name) {
    this.descriptor = descriptor;
    this.name = name;
  }

  public static BlockingOutput of(StreamName stream) {
    return new BlockingOutput(stream == StreamName.STDOUT ? 1 : 2, stream.toString());
  }

  /**
   * Opens a file for appending, and makes any missing parent directories. With {@code fresh}, the
   * file is truncated first.
   */
  public static BlockingOutput open(String path, boolean fresh, int mode) throws JobException {
    int flags =
        Descriptors.O_WRONLY
            | Descriptors.O_APPEND
            | Descriptors.O_CREAT
            | (fresh ? Descriptors.O_TRUNC : 0);
    int descriptor = Descriptors.open(path, flags, mode);
    if (descriptor == -Errno.ENOENT) {
      int made = Directories.makeParents(path);
      descriptor = made < 0 ? made : Descriptors.open(path, flags, mode);
    }
    if (descriptor < 0) {
      throw new JobException(cannotWrite(RawText.quoted(path), descriptor));
    }
    return new BlockingOutput(descriptor, RawText.quoted(path));
  }

  /**
   * Removes a regular file. Returns whether nothing is at the path now, which is false for a
   * device, a pipe or a link.
   */
  public static boolean removeRegular(String path) {
    Optional<FileStatus> status = FileStatus.ofLink(path);
    return status.isEmpty()
        || (status.get().isRegular() && Libc.unlink(WorkerThreads.path(path)) == 0);
  }

  public boolean isTerminal() {
    return Libc.isatty(descriptor);
  }

  public boolean isRegularFile() {
    // No lambda: the AOT cache's training does not pass here, and the first one takes 10 ms to
    // link.
    Optional<FileStatus> status = FileStatus.of(descriptor);
    return status.isPresent() && status.get().isRegular();
  }

  public boolean isSameAs(BlockingOutput other) {
    Optional<FileStatus> theirs = FileStatus.of(other.descriptor);
    return theirs.isPresent()
        && FileStatus.of(descriptor).filter(theirs.get()::isSameFile).isPresent();
  }

  /** Writes all the bytes. A closed reader counts as SIGPIPE; any other error names the file. */
  public void write(ByteBuffer bytes) throws JobException {
    int errno = -Descriptors.writeAll(descriptor, bytes);
    if (errno == Errno.EPIPE || errno == Errno.ECONNRESET) {
      throw new JobException(new Failure.Cancelled(Signal.PIPE));
    } else if (errno != 0) {
      throw new JobException(cannotWrite(name, errno));
    }
  }

  /** Closes a file. A network file system may report a full disk only here. */
  public void close() throws JobException {
    int result = Libc.close(descriptor);
    if (result < 0) {
      throw new JobException(cannotWrite(name, result));
    }
  }

  private static String cannotWrite(String name, int errno) {
    return "cannot write to " + name + ": " + Errno.describe(errno);
  }
}
