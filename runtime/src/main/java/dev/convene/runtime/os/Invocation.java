package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.os.probe.ProcFiles;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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

  public static int pid() {
    return Libc.getpid();
  }

  /** Whether another process of this user can open this one's stdin, through /proc. */
  public static boolean stdinCanBeReopened() {
    return FileStatus.of(0).filter(file -> file.isPipe() || file.isRegular()).isPresent()
        && Libc.access(RawText.encode("/proc/self/fd/0"), Libc.constant("R_OK")) == 0;
  }

  public static boolean isSocket(int descriptor) {
    return FileStatus.of(descriptor).filter(FileStatus::isSocket).isPresent();
  }

  public static boolean readsPipe() {
    return FileStatus.of(0).filter(FileStatus::isPipe).isPresent();
  }

  public static boolean readsTerminal() {
    return Libc.isatty(0);
  }

  /** Whether a process exists, and has the same CPU affinity and mount namespace as this one. */
  public static boolean hasCpusAndMountsOf(int pid) {
    Optional<FileStatus> mounts = FileStatus.of("/proc/" + pid + "/ns/mnt");
    // Only the device and the inode name a namespace. Linux sets its times anew at each lookup.
    return mounts.isPresent()
        && FileStatus.of("/proc/self/ns/mnt").filter(mounts.get()::isSameFile).isPresent()
        && ProcFiles.allowedCpus(pid).equals(ProcFiles.allowedCpus(Libc.getpid()));
  }

  /** Whether a program is on the PATH of this environment. */
  public static boolean findsProgram(String name, Map<String, String> environment) {
    try {
      findProgram(name, environment, directory());
      return true;
    } catch (JobException missing) {
      return false;
    }
  }

  /** The file that a rank in this directory would run. The exception says why there is none. */
  public static String findProgram(String name, Map<String, String> environment, String directory)
      throws JobException {
    return Executable.find(
            name,
            new Processes.ProgramSpec(
                List.of(name), environment, directory, List.of(), Limits.NONE))
        .path();
  }

  /**
   * Whether the file is a script. It fails as a rank's start would if the interpreter is missing.
   */
  public static boolean isRunnableScript(String path, String name) throws JobException {
    Executable executable = new Executable(path, name);
    executable.requireInterpreter();
    return executable.isText();
  }

  /** Whether a rank in this directory would run a file that starts without the dynamic linker. */
  public static boolean isStaticProgram(
      String name, Map<String, String> environment, String directory) {
    try {
      return ElfRunPath.isStatic(findProgram(name, environment, directory));
    } catch (JobException missing) {
      return false;
    }
  }

  /** How many ranks Convene can run at once under this process's hard limit on open files. */
  public static long maxRanksByOpenFiles() {
    return ResourceLimits.maxRanks();
  }

  /** Whether there is a file of this name, or a link, even one that leads nowhere. */
  public static boolean exists(String path) {
    return FileStatus.ofLink(path).isPresent();
  }

  /** Reads a file that the user has named, which may be a pipe. It stops just past the limit. */
  public static byte[] read(String path, int limit) throws JobException {
    int descriptor = Errno.check("read", path, Descriptors.open(path, Descriptors.O_RDONLY, 0));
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
