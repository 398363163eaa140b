package dev.convene.fuzz;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Files for the targets whose parsers take a path. */
public final class Scratch {
  private Scratch() {}

  /** A new folder. {@link JazzerTest} chooses where, and removes it. */
  public static Path folder() {
    try {
      Path parent = Path.of(System.getProperty("fuzz.scratch", "target")).toAbsolutePath();
      return Files.createTempDirectory(parent, "scratch");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** It does not empty the file first, since ext4 would then write it to the disk at once. */
  public static void write(Path file, byte[] bytes) throws IOException {
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      out.write(bytes);
      out.setLength(bytes.length);
    }
  }
}
