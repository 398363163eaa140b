package dev.convene.runtime.core.platform;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.Staging;
import java.util.List;
import java.util.Optional;

/**
 * The file operations of staging. Each may block, so only a task of {@link Workers} calls them. An
 * error names the path and the cause.
 */
public interface FileTree {
  /** What a path leads to. {@code OTHER} is a pipe, a socket or a device. */
  enum Kind {
    FILE,
    FOLDER,
    LINK,
    OTHER
  }

  /**
   * What {@code stat} says.
   *
   * @param mode the nine permission bits
   * @param modified in nanoseconds since 1970
   */
  record Status(Kind kind, int mode, long size, long modified, long device, long inode) {
    public boolean isSameFile(Status other) {
      return device == other.device && inode == other.inode;
    }
  }

  Status status(String path, boolean followLink) throws JobException;

  List<String> list(String folder) throws JobException;

  String readLink(String path) throws JobException;

  /** The file of a program, found as the start of a rank would find it. */
  String find(Staging.Program program) throws JobException;

  /** Whether a file has the permission to be run, but its file system lets none be. */
  boolean isNoExec(String path);

  Reader open(String path) throws JobException;

  /** Makes a private temporary directory in this one, or else in the usual place. */
  Storage.TempDir createTempDir(Optional<String> parent) throws JobException;

  void makeFolder(String path, int mode) throws JobException;

  void makeLink(String path, String target) throws JobException;

  Writer create(String path) throws JobException;

  /** An open file. */
  interface Reader {
    /** Up to so many bytes, and none only at the file's end. */
    byte[] read(int length) throws JobException;

    Status status() throws JobException;

    void close();
  }

  /** A new file. One call of {@link #finish} or {@link #abandon} closes it. */
  interface Writer {
    void write(byte[] bytes) throws JobException;

    /** The file can be run as soon as this has returned. */
    void finish(int mode, long modified) throws JobException;

    void abandon();
  }
}
