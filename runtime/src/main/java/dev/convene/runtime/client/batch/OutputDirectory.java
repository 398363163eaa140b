package dev.convene.runtime.client.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/**
 * Where a batch keeps the stdout and stderr of each attempt.
 *
 * @param keepsEmpty whether a stream with no output has a file
 */
public record OutputDirectory(String name, boolean keepsEmpty) {
  /** Call it before the batch starts, so that not every job fails for the directory. */
  public void create() throws JobException {
    try {
      if (!Files.isWritable(Files.createDirectories(Path.of(name)))) {
        throw new AccessDeniedException(name);
      }
    } catch (IOException | InvalidPathException e) {
      throw new JobException(
          "cannot keep output in " + RawText.quoted(name) + ": " + FileErrors.reason(e));
    }
  }
}
