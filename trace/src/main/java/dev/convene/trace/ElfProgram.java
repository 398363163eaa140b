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

/** Inspects a program's ELF headers before it runs. */
public final class ElfProgram {
  /** "\177ELF", 64 bits, little-endian. */
  private static final long ELF = 0x0102464c457fL;

  private static final int E_PHOFF = 32;
  private static final int E_PHENTSIZE = 54;
  private static final int E_PHNUM = 56;
  private static final int PT_INTERP = 3;

  private ElfProgram() {}

  /**
   * Whether the program exists on this host and is statically linked. Such a program starts without
   * the dynamic linker, so LD_PRELOAD has no effect on it.
   */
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
      for (int i = 0; i < elf.getChar(E_PHNUM); i++) {
        if (elf.getInt(elf.getInt(E_PHOFF) + i * elf.getChar(E_PHENTSIZE)) == PT_INTERP) {
          return false;
        }
      }
      return true;
    }
  }
}
