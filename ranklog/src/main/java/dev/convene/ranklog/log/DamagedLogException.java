package dev.convene.ranklog.log;

import java.io.IOException;
import java.nio.file.Path;

/** One log cannot be used. The others of its job still can. */
public final class DamagedLogException extends IOException {
  private static final long serialVersionUID = 1;

  private final String file;

  /** The message is the file's name and then {@code fault}. */
  DamagedLogException(Path file, String fault) {
    super(file + " " + fault);
    this.file = file.toString();
  }

  static DamagedLogException of(Path file, String how) {
    return new DamagedLogException(file, "is damaged: " + how);
  }

  public boolean isAbout(LogFile log) {
    return file.equals(log.path().toString());
  }
}
