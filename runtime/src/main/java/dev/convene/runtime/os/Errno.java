package dev.convene.runtime.os;

import java.util.Locale;

/** The errno values that Convene checks for. {@link Libc#call} returns them negated. */
final class Errno {
  static final int ENOENT = 2;
  static final int EINTR = 4;
  static final int EIO = 5;
  static final int ENOEXEC = 8;
  static final int EAGAIN = 11;
  static final int ENOMEM = 12;
  static final int EACCES = 13;
  static final int EEXIST = 17;
  static final int ENFILE = 23;
  static final int EMFILE = 24;
  static final int EPIPE = 32;
  static final int ECONNRESET = 104;
  static final int EINPROGRESS = 115;

  private Errno() {}

  static String describe(int errno) {
    return Libc.STRERROR.text(Math.abs(errno)).toLowerCase(Locale.ROOT);
  }
}
