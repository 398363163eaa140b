package dev.convene.runtime.core.platform;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hardware.Hardware;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** The file operations of a Node. Each may block, so only a task of {@link Workers} calls them. */
public interface Storage {
  /** The text of a small file, or empty if it cannot be read. */
  Optional<String> read(String path);

  /** A small file that a spawn names, absolutely or from this directory. */
  default byte[] readNamed(String name, String directory) throws JobException {
    String path = name.startsWith("/") ? name : directory + "/" + name;
    return RawText.encode(
        read(path).orElseThrow(() -> new JobException("cannot read " + RawText.quoted(name))));
  }

  /** Empty if the file cannot be reached. */
  Optional<FileState> stat(String path);

  /** The host's physical memory in bytes, if Linux tells it. */
  OptionalLong physicalMemory();

  /** The names in a directory; none if it cannot be read. */
  List<String> list(String folder);

  /** A piece of a file, which is short only at the file's end or if it cannot be read. */
  byte[] read(String path, long offset, int length);

  /** The directories in which a program's own file says to look for its libraries. */
  List<String> runPath(App app);

  /** Whether a program starts without the dynamic linker, so that LD_PRELOAD has no effect. */
  boolean isStatic(String program);

  /**
   * The frames at these addresses of a program or library: more than one where calls were inlined,
   * innermost first. It runs another program, which may take seconds.
   */
  Map<Long, List<StackFrame>> sourceLines(String file, List<Long> addresses) throws JobException;

  /** Makes a directory and its parents, where they are missing, with at most this mode. */
  void makeDirectories(String path, int mode) throws JobException;

  /** Adds to a file, or else replaces it. */
  void write(String path, boolean append, byte[] bytes) throws JobException;

  /**
   * The path of one of Convene's native libraries, in a form that LD_PRELOAD accepts. It is empty
   * if the library is not installed on this host.
   */
  Optional<String> library(String name, TempDir tempDir);

  /**
   * Looks for the host's GPUs, network cards and memory, as a process with these variables has
   * them.
   */
  Hardware hardware(Map<String, String> environment);

  /** Makes a private temporary directory for a job. */
  TempDir createTempDir() throws JobException;

  /** The operations of staging. This call itself does not block. */
  FileTree fileTree();

  /** A file's size, and the times of its last access and change in nanoseconds since 1970. */
  record FileState(long size, long accessed, long modified) {}

  /** A job's temporary directory. If this process is killed, the next Convene removes it. */
  interface TempDir {
    String path();

    /** The path of a directory in it, which is made if it is missing; empty if that fails. */
    Optional<String> subdirectory(String name);

    /** Registers a path outside the directory, to be removed with it. */
    void register(Cleanup cleanup);

    /** Removes the directory and all registered paths. */
    void remove();
  }

  /**
   * A file or folder that a rank asks to have removed.
   *
   * @param recursive whether a folder's subfolders are emptied too
   * @param keepTop whether the folder itself stays
   * @param ignored the names or paths of files in it that stay
   */
  record Cleanup(
      String path, boolean directory, boolean recursive, boolean keepTop, List<String> ignored) {}
}
