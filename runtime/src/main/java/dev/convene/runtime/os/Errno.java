package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.Locale;

/** The errno values that Convene checks for. {@link Libc} returns them negated. */
final class Errno {
  static final int EACCES = Libc.constant("EACCES");
  static final int EAGAIN = Libc.constant("EAGAIN");
  static final int ECONNRESET = Libc.constant("ECONNRESET");
  static final int EEXIST = Libc.constant("EEXIST");
  static final int EINPROGRESS = Libc.constant("EINPROGRESS");
  static final int EIO = Libc.constant("EIO");
  static final int EMFILE = Libc.constant("EMFILE");
  static final int ENFILE = Libc.constant("ENFILE");
  static final int ENOENT = Libc.constant("ENOENT");
  static final int ENOEXEC = Libc.constant("ENOEXEC");
  static final int ENOMEM = Libc.constant("ENOMEM");
  static final int EPIPE = Libc.constant("EPIPE");

  private Errno() {}

  static String describe(int errno) {
    return Libc.strerror(Math.abs(errno)).toLowerCase(Locale.ROOT);
  }

  /** Returns the result of a call on a file, unless it is an errno. */
  static int check(String verb, String path, int result) throws JobException {
    if (result < 0) {
      throw failure(verb, path, result);
    }
    return result;
  }

  /** Such as "cannot read 'FILE': permission denied". */
  static JobException failure(String verb, String path, int errno) {
    return new JobException("cannot " + verb + " " + RawText.quoted(path) + ": " + describe(errno));
  }
}
