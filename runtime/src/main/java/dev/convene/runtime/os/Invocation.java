package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;

/** Facts about this process and its host, with names as their original bytes. */
public final class Invocation {
  /** Stands for a working directory that was deleted, and so has no path of its own. */
  public static final String DELETED_DIRECTORY = "/proc/self/cwd";

  private Invocation() {}

  public static String directory() {
    byte[] path = Libc.getcwd();
    if (path == null) {
      return DELETED_DIRECTORY;
    }
    return RawText.decode(path);
  }

  /** The effective user id. */
  public static int user() {
    return Libc.geteuid();
  }

  /** The effective group id. */
  public static int group() {
    return Libc.getegid();
  }

  public static String hostName() {
    return RawText.decode(Libc.gethostname());
  }

  public static Limits limits() {
    return ResourceLimits.current();
  }

  /** Reads a file that the user has named, which may be a pipe. It stops just past the limit. */
  public static byte[] read(String path, int limit) throws JobException {
    int descriptor = Descriptors.open(path, Descriptors.O_RDONLY, 0);
    if (descriptor < 0) {
      throw new JobException(
          "cannot read " + RawText.quoted(path) + ": " + Errno.describe(descriptor));
    }
    try {
      if (FileStatus.of(descriptor).filter(FileStatus::isDirectory).isPresent()) {
        throw new JobException("cannot read " + RawText.quoted(path) + ": it is a directory");
      }
      return Descriptors.readAll(descriptor, limit);
    } finally {
      Descriptors.close(descriptor);
    }
  }
}
