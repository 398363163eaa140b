package dev.convene.runtime.core.platform;

import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;

/** The little that a Node does with files. */
public interface Storage {
  /** The text of a small file, if it can be read. */
  Optional<String> read(String path);

  /** The names in a folder; none if it cannot be read. */
  List<String> list(String folder);

  /** A piece of a file, which is short only at the file's end or if it cannot be read. */
  byte[] read(String path, long offset, int length);

  /** Adds to a file, or else replaces it. */
  void write(String path, boolean append, byte[] bytes) throws JobException;

  /** A path that LD_PRELOAD can hold for one of Convene's libraries, if this host has it. */
  Optional<String> library(String name, Scratch scratch);

  /** Makes a private folder for a job. */
  Scratch createScratch() throws JobException;

  /** A job's temporary files. If this process is killed, the next one removes them. */
  interface Scratch {
    String path();

    /** Adds something outside the folder to what is removed. */
    void adopt(Cleanup cleanup);

    /** Removes the folder and all that it adopted. */
    void remove();
  }

  /**
   * A file or folder that a rank asks to have removed.
   *
   * @param recursive whether a folder's subfolders are emptied too
   * @param keepTop whether the folder itself stays
   * @param spared the names or paths of files in it that stay
   */
  record Cleanup(
      String path, boolean folder, boolean recursive, boolean keepTop, List<String> spared) {}
}
