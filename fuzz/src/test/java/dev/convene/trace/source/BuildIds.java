package dev.convene.trace.source;

import java.io.IOException;
import java.nio.file.Path;

/** Lets the target for ELF files, which is in another package, reach {@link BuildId}. */
public final class BuildIds {
  private BuildIds() {}

  public static long of(Path file) throws IOException {
    return BuildId.of(file);
  }
}
