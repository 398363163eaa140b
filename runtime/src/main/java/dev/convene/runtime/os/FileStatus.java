package dev.convene.runtime.os;

import java.util.Optional;

/**
 * What {@code statx} says of a file; its layout, unlike that of {@code stat}, is the same on every
 * CPU.
 */
record FileStatus(int mode, int owner, long device, long inode) {
  private static final int AT_FDCWD = -100;
  private static final int AT_SYMLINK_NOFOLLOW = 0x100;
  private static final int AT_EMPTY_PATH = 0x1000;
  private static final int BASIC_FIELDS = 0x7ff;

  static Optional<FileStatus> of(String path) {
    return query(AT_FDCWD, path, 0);
  }

  static Optional<FileStatus> ofLink(String path) {
    return query(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
  }

  static Optional<FileStatus> of(int descriptor) {
    return query(descriptor, "", AT_EMPTY_PATH);
  }

  boolean isDirectory() {
    return (mode & 0xf000) == 0x4000;
  }

  boolean isPipe() {
    return (mode & 0xf000) == 0x1000;
  }

  boolean isSameFile(FileStatus other) {
    return device == other.device && inode == other.inode;
  }

  private static Optional<FileStatus> query(int directory, String path, int flags) {
    NativeMemory out = NativeMemory.scratch();
    if (Libc.STATX.call(directory, NativeMemory.path(path), flags, BASIC_FIELDS, out.address())
        < 0) {
      return Optional.empty();
    }
    return Optional.of(
        new FileStatus(out.getShort(28), out.getInt(20), out.getLong(136), out.getLong(32)));
  }
}
