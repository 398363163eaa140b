package dev.convene.runtime.platform;

import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;

/** The little that a Node does with files. */
public interface Storage {
  /** The text of a small file, if it can be read. */
  Optional<String> read(String path);

  /** Makes a private folder for a job. */
  Scratch createScratch() throws JobException;

  /** A job's temporary files. If this process is killed, the next one removes them. */
  interface Scratch {
    String path();

    /** Adds something outside the folder to what is removed. */
    void adopt(Litter litter);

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
  record Litter(
      String path, boolean folder, boolean recursive, boolean keepTop, List<String> spared) {}
}
