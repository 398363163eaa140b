package dev.convene.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The C library's functions. All are called through one handle that takes and returns longs,
 * because each further shape costs milliseconds to link; integers and pointers travel in the same
 * registers.
 */
@SuppressWarnings({"restricted", "ImmutableEnumChecker"})
enum Libc {
  ACCEPT4,
  ACCESS,
  BIND,
  CFMAKERAW,
  CHDIR,
  CLOSE,
  CONNECT,
  DUP2,
  EPOLL_CREATE1,
  EPOLL_CTL,
  EPOLL_WAIT,
  EVENTFD,
  FCNTL,
  FLOCK,
  GETCWD,
  GETDENTS64,
  GETEGID,
  GETEUID,
  GETHOSTNAME,
  GETPEERNAME,
  GETPGRP,
  GETRANDOM,
  GETRLIMIT,
  GETSID,
  GETSOCKNAME,
  GETSOCKOPT,
  IOCTL,
  ISATTY,
  KILL,
  LISTEN,
  LSEEK,
  MKDIR,
  OPEN,
  PIPE2,
  POLL,
  POSIX_SPAWN,
  POSIX_SPAWNATTR_INIT,
  POSIX_SPAWNATTR_SETFLAGS,
  POSIX_SPAWNATTR_SETSIGDEFAULT,
  POSIX_SPAWN_FILE_ACTIONS_ADDCHDIR_NP,
  POSIX_SPAWN_FILE_ACTIONS_ADDCLOSEFROM_NP,
  POSIX_SPAWN_FILE_ACTIONS_ADDDUP2,
  POSIX_SPAWN_FILE_ACTIONS_ADDOPEN,
  POSIX_SPAWN_FILE_ACTIONS_DESTROY,
  POSIX_SPAWN_FILE_ACTIONS_INIT,
  PTRACE,
  RAISE,
  READ,
  SCHED_GETAFFINITY,
  SCHED_SETAFFINITY,
  SEND,
  SETRLIMIT,
  SETSID,
  SETSOCKOPT,
  SIGNAL,
  SOCKET,
  STATX,
  STRERROR,
  SYMLINK,
  SYSCALL,
  TCGETATTR,
  TCGETPGRP,
  TCSETATTR,
  TCSETPGRP,
  UMASK,
  UNLINKAT,
  UNLOCKPT,
  WAIT4,
  WAITID,
  WRITE;

  private static final MethodHandle DOWNCALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
              Linker.Option.captureCallState("errno"));

  private static final ThreadLocal<NativeMemory> ERRNO =
      ThreadLocal.withInitial(() -> new NativeMemory(16));

  private @Nullable MemorySegment address;

  /** Calls a function that returns an int or a count. A failure gives the negated errno. */
  int call(long... arguments) {
    NativeMemory errno = ERRNO.get();
    int result;
    // An interrupted close has still closed, and an interrupted wait must look at the time again.
    do {
      result = (int) invoke(errno, arguments);
    } while (result == -1 && errno.getInt(0) == Errno.EINTR && this != CLOSE && this != EPOLL_WAIT);
    return result == -1 ? -errno.getInt(0) : result;
  }

  /** As {@link #call}, where only a fault of the machine or of Convene can make it fail. */
  int must(long... arguments) {
    int result = call(arguments);
    if (result < 0 && result != -Errno.EINTR) {
      throw new SystemException(symbol() + " failed: " + Errno.describe(result));
    }
    return result;
  }

  /** Calls a function that returns a pointer. */
  long pointer(long... arguments) {
    return invoke(ERRNO.get(), arguments);
  }

  /** Calls a function that returns a string which need not be freed. */
  String text(long... arguments) {
    return MemorySegment.ofAddress(pointer(arguments)).reinterpret(Integer.MAX_VALUE).getString(0);
  }

  private long invoke(NativeMemory errno, long[] arguments) {
    long[] a = Arrays.copyOf(arguments, 6);
    MemorySegment function = function();
    try {
      return (long)
          DOWNCALL.invokeExact(function, errno.segment(), a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call " + symbol(), e);
    }
  }

  private MemorySegment function() {
    MemorySegment found = address;
    if (found == null) {
      found =
          Linker.nativeLinker()
              .defaultLookup()
              .find(symbol())
              .orElseThrow(
                  () ->
                      new SystemException(
                          "the C library has no "
                              + symbol()
                              + "; Convene needs glibc 2.34 or later"));
      address = found;
    }
    return found;
  }

  private String symbol() {
    return name().toLowerCase(Locale.ROOT);
  }
}
