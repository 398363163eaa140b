package dev.convene.runtime.client.batch;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Locale;

/** Puts the JDK's file errors into words. For some of them, its message is only the file's name. */
final class FileErrors {
  private FileErrors() {}

  static String reason(Exception e) {
    return switch (e) {
      case NoSuchFileException _ -> "its directory does not exist";
      case FileAlreadyExistsException _ -> "it is not a directory";
      case AccessDeniedException _ -> "permission denied";
      case FileSystemException other -> String.valueOf(other.getReason()).toLowerCase(Locale.ROOT);
      default -> String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT);
    };
  }
}
