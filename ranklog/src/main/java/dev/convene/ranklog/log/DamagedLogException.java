package dev.convene.ranklog.log;

import java.io.IOException;
import java.nio.file.Path;

/** One log cannot be used. The job's other logs still can. */
public final class DamagedLogException extends IOException {
  private static final long serialVersionUID = 1;

  private final String file;

  /** The message is the file's path, followed by the reason. */
  DamagedLogException(Path file, String reason) {
    super(file + " " + reason);
    this.file = file.toString();
  }

  static DamagedLogException of(Path file, String how) {
    return new DamagedLogException(file, "is damaged: " + how);
  }

  public boolean isAbout(LogFile log) {
    return file.equals(log.path().toString());
  }
}
