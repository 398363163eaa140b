package dev.convene.trace.source;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads the GNU build ID from a file's ELF headers. */
final class BuildId {
  /** "\177ELF", 64 bits, little-endian. */
  private static final long ELF = 0x0102464c457fL;

  private static final int E_PHOFF = 32;
  private static final int E_PHENTSIZE = 54;
  private static final int E_PHNUM = 56;

  private static final int PT_NOTE = 4;
  private static final int P_OFFSET = 8;
  private static final int P_FILESZ = 32;
  private static final int P_ALIGN = 48;
  private static final int NOTE_HEADER_BYTES = 12;
  private static final int NT_GNU_BUILD_ID = 3;

  /** "GNU" and a NUL. */
  private static final int GNU = 0x554e47;

  private static final int MAX_READ = 1 << 16;

  private BuildId() {}

  /** The first 8 bytes of a file's GNU build ID, or 0 if it has none or is no ELF file. */
  static long of(Path file) throws IOException {
    try {
      for (ByteBuffer segment : segments(file)) {
        long id = segment.getInt(0) == PT_NOTE ? inNotes(file, segment) : 0;
        if (id != 0) {
          return id;
        }
      }
      return 0;
    } catch (IndexOutOfBoundsException | EOFException malformed) {
      return 0;
    }
  }

  private static long inNotes(Path file, ByteBuffer segment) throws IOException {
    ByteBuffer notes = read(file, segment.getLong(P_OFFSET), segment.getLong(P_FILESZ));
    int pad = segment.getLong(P_ALIGN) == 8 ? 7 : 3;
    for (long at = 0; at + NOTE_HEADER_BYTES < notes.limit(); ) {
      long nameBytes = Integer.toUnsignedLong(notes.getInt((int) at));
      long valueBytes = Integer.toUnsignedLong(notes.getInt((int) at + 4));
      long value = (at + NOTE_HEADER_BYTES + nameBytes + pad) & ~pad;
      if (notes.getInt((int) at + 8) == NT_GNU_BUILD_ID
          && nameBytes == Integer.BYTES
          && notes.getInt((int) at + NOTE_HEADER_BYTES) == GNU
          && valueBytes >= Long.BYTES) {
        return notes.getLong((int) value);
      }
      at = (value + valueBytes + pad) & ~pad;
    }
    return 0;
  }

  /** The program headers. There are none if the file is no 64-bit little-endian ELF file. */
  private static List<ByteBuffer> segments(Path file) throws IOException {
    ByteBuffer elf = read(file, 0, MAX_READ);
    List<ByteBuffer> segments = new ArrayList<>();
    if ((elf.getLong(0) & 0xffffffffffffL) == ELF) {
      int size = elf.getChar(E_PHENTSIZE);
      for (int i = 0; i < elf.getChar(E_PHNUM); i++) {
        segments.add(
            elf.slice(elf.getInt(E_PHOFF) + i * size, size).order(ByteOrder.LITTLE_ENDIAN));
      }
    }
    return segments;
  }

  private static ByteBuffer read(Path file, long from, long bytes) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(from);
      return ByteBuffer.wrap(in.readNBytes(Math.clamp(bytes, 0, MAX_READ)))
          .order(ByteOrder.LITTLE_ENDIAN);
    }
  }
}
