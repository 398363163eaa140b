package dev.convene.runtime.os;

import java.lang.annotation.Native;
import org.jspecify.annotations.Nullable;

/**
 * The C library's functions, through JNI. Their bodies are in {@code src/main/c}, where the headers
 * give every constant and structure.
 *
 * <p>A failure is returned as the negated errno, or as null in place of an array. A call that a
 * signal interrupts is made again. Paths are raw bytes with no NUL. A structure's fields are
 * written to the start of {@code fields}, in the order that each comment gives.
 */
final class Libc {
  /** The most bytes that one read or write moves. */
  @Native static final int MAX_TRANSFER = 128 << 10;

  /** The most events that one {@link #epollWait} returns. */
  @Native static final int MAX_EVENTS = 256;

  static {
    NativeLibrary.load();
  }

  private Libc() {}

  /** Returns the result of a call that only a fault of the machine or of Convene can make fail. */
  static int must(String function, int result) {
    if (result < 0) {
      throw new SystemException(function + " failed: " + Errno.describe(result));
    }
    return result;
  }

  /** The value of a macro or enum constant that {@code constants.c} lists. */
  static native int constant(String name);

  static native String strerror(int errno);

  // files.c

  static native int open(byte[] path, int flags, int mode);

  static native int close(int fd);

  /** Up to {@code length} bytes; none at end of file. After a failure, see {@link #readErrno}. */
  static native byte @Nullable [] read(int fd, int length);

  /** The errno of this thread's last failed {@link #read}. */
  static native int readErrno();

  static native int write(int fd, byte[] bytes, int offset, int length);

  static native int seek(int fd, long offset);

  /** Makes a close-on-exec pipe: the read end, then the write end. */
  static native int pipe(int[] fields);

  static native int dup2(int from, int to);

  /** Gives a process group, which F_GETOWN would give negated, as a positive number. */
  static native int fcntl(int fd, int command, int argument);

  static native int flock(int fd, int operation);

  static native int access(byte[] path, int mode);

  static native int mkdir(byte[] path, int mode);

  static native int rmdir(byte[] path);

  static native int unlink(byte[] path);

  static native int symlink(byte[] target, byte[] path);

  static native byte @Nullable [] readlink(byte[] path);

  static native int chmod(byte[] path, int mode);

  /** Sets the time of a file's last change, in nanoseconds since 1970. */
  static native int setModified(byte[] path, long nanos);

  static native int chdir(byte[] path);

  static native byte @Nullable [] getcwd();

  /** Mode, owner, device, inode, size, and the times of the last access and change. */
  static native int stat(byte[] path, boolean followLink, long[] fields);

  static native int fstat(int fd, long[] fields);

  /** All names in a directory, each ended by a NUL. */
  static native byte @Nullable [] readdir(byte[] path);

  /** Makes a non-blocking, close-on-exec eventfd. */
  static native int eventfd();

  static native int eventfdWrite(int fd);

  static native int epollCreate();

  static native int epollCtl(int epoll, int operation, int fd, int events);

  /** Returns the number of file descriptors in {@code ready}, which is 0 after a signal. */
  static native int epollWait(int epoll, int[] ready, int millis);

  /** Returns one of two file descriptors that is ready, or -1. A negative one is not watched. */
  static native int poll(int first, int second, int events, int millis);

  // sockets.c. An IPv4 endpoint is a long: the address, followed by 16 bits of port.

  /** Makes a non-blocking, close-on-exec stream socket. */
  static native int socket(int family);

  /** Two connected Unix sockets, which block. */
  static native int socketpair(int[] fields);

  /** Calls {@code bind} for a socket that is to be listening, and else {@code connect}. */
  static native int attachInet(int fd, boolean listening, long endpoint);

  static native int attachUnix(int fd, boolean listening, byte[] path);

  static native int listen(int fd, int backlog);

  static native int accept(int fd);

  /** The peer's end of a TCP socket, or its own. It is 0 if the peer has reset the connection. */
  static native long endpoint(int fd, boolean peer);

  static native int setsockopt(int fd, int level, int name, int value);

  /** SO_ERROR, as 0 or a negated errno. */
  static native int socketError(int fd);

  /** The user id in a Unix socket's SO_PEERCRED. */
  static native long peerUid(int fd);

  static native int sockDiagOpen();

  /** The TCP state, user id and inode of the socket with these two ends. */
  static native int sockDiag(int netlink, long local, long remote, long[] fields);

  // terminal.c

  static native boolean isatty(int fd);

  static native int tcgetpgrp(int fd);

  static native int tcsetpgrp(int fd, int group);

  /** Rows and columns. */
  static native int windowSize(int fd, int[] fields);

  /** A terminal's modes, as bytes that only {@link #tcsetattr} reads. */
  static native byte @Nullable [] tcgetattr(int fd);

  static native int tcsetattr(int fd, byte[] modes, int clearedLocalFlags);

  /** Makes a pty in raw mode, with the window size of another: the master, then the slave. */
  static native int openRawPty(int sizeFrom, int[] fields);

  // process.c

  static native int getpid();

  static native int getpgrp();

  static native int geteuid();

  static native int getegid();

  static native int setsid();

  static native int umask(int mask);

  static native byte[] gethostname();

  /** The soft and the hard limit; -1 is no limit. */
  static native int getrlimit(int resource, long[] fields);

  static native int setrlimit(int resource, long soft, long hard);

  /** This thread's CPU mask, with the lowest CPUs first. */
  static native byte @Nullable [] schedGetaffinity();

  static native int kill(int pid, int signal);

  static native void raise(int signal);

  /** Sets a signal's action to SIG_IGN or SIG_DFL. */
  static native void signal(int signal, boolean ignored);

  static native boolean isIgnored(int signal);

  /**
   * From now on, each such signal writes three big-endian integers to the pipe: its number, and its
   * sender's pid and user. One from the kernel has pid 0 and this process's user.
   */
  static native int catchSignal(int signal, int pipe);

  static native int pidfdOpen(int pid);

  static native int ptrace(int request, int pid, int data);

  /** Returns the child's pid, or 0 if none has changed state: si_code and si_status. */
  static native int waitid(int type, int id, int options, int[] fields);

  /** Exit code, signal, CPU time in microseconds and peak RSS in KiB. */
  static native int wait4(int pid, int options, long[] fields);
}
