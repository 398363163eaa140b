package dev.convene.runtime.os;

import java.util.Optional;

/** What {@code stat} says of a file. The times are in nanoseconds since 1970. */
record FileStatus(
    int mode, int owner, long device, long inode, long size, long accessed, long modified) {
  static final int FIELDS = 7;
  private static final int S_IFMT = Libc.constant("S_IFMT");
  private static final int S_IFDIR = Libc.constant("S_IFDIR");
  private static final int S_IFREG = Libc.constant("S_IFREG");
  private static final int S_IFIFO = Libc.constant("S_IFIFO");

  static Optional<FileStatus> of(String path) {
    long[] fields = new long[FIELDS];
    return from(Libc.stat(WorkerThreads.path(path), true, fields), fields);
  }

  static Optional<FileStatus> ofLink(String path) {
    long[] fields = new long[FIELDS];
    return from(Libc.stat(WorkerThreads.path(path), false, fields), fields);
  }

  static Optional<FileStatus> of(int descriptor) {
    long[] fields = new long[FIELDS];
    return from(Libc.fstat(descriptor, fields), fields);
  }

  /** From what {@link Libc#stat} has written. */
  static FileStatus of(long[] fields) {
    return new FileStatus(
        (int) fields[0], (int) fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]);
  }

  boolean isDirectory() {
    return (mode & S_IFMT) == S_IFDIR;
  }

  boolean isRegular() {
    return (mode & S_IFMT) == S_IFREG;
  }

  boolean isLink() {
    return (mode & S_IFMT) == Libc.constant("S_IFLNK");
  }

  boolean isPipe() {
    return (mode & S_IFMT) == S_IFIFO;
  }

  boolean isSocket() {
    return (mode & S_IFMT) == Libc.constant("S_IFSOCK");
  }

  boolean isSameFile(FileStatus other) {
    return device == other.device && inode == other.inode;
  }

  private static Optional<FileStatus> from(int result, long[] fields) {
    return result < 0 ? Optional.empty() : Optional.of(of(fields));
  }
}
