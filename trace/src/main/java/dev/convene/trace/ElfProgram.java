package dev.convene.trace;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** What can be told of a program before it runs. */
public final class ElfProgram {
  /** "\177ELF", 64 bits, little-endian. */
  private static final long ELF = 0x0102464c457fL;

  private static final int TABLE = 32;
  private static final int ENTRY_BYTES = 54;
  private static final int ENTRIES = 56;
  private static final int INTERPRETER = 3;

  private ElfProgram() {}

  /** Whether it is found here, and starts without the dynamic linker, which does the preloading. */
  public static boolean isStatic(String program, String searchPath, String directory) {
    try {
      Optional<Path> file =
          Stream.of((program.contains("/") ? "" : searchPath + ":").split(":", -1))
              .map(folder -> Path.of(directory).resolve(folder).resolve(program))
              .filter(Files::isRegularFile)
              .findFirst();
      return file.isPresent() && isStatic(file.get());
    } catch (IOException | InvalidPathException | IndexOutOfBoundsException cannotTell) {
      return false;
    }
  }

  private static boolean isStatic(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      ByteBuffer elf = ByteBuffer.wrap(in.readNBytes(4096)).order(ByteOrder.LITTLE_ENDIAN);
      if ((elf.getLong(0) & 0xffffffffffffL) != ELF) {
        return false;
      }
      for (int i = 0; i < elf.getChar(ENTRIES); i++) {
        if (elf.getInt(elf.getInt(TABLE) + i * elf.getChar(ENTRY_BYTES)) == INTERPRETER) {
          return false;
        }
      }
      return true;
    }
  }
}
