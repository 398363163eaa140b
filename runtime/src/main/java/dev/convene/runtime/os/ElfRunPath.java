package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;

/** Reads whether a 64-bit ELF program loads libraries, and where it looks for them. */
final class ElfRunPath {
  /** "\177ELF", 64 bits, little-endian. */
  private static final long ELF = 0x0102464c457fL;

  private static final int E_PHOFF = 32;
  private static final int E_PHENTSIZE = 54;
  private static final int E_PHNUM = 56;
  private static final int P_OFFSET = 8;
  private static final int P_VADDR = 16;
  private static final int P_FILESZ = 32;
  private static final int PT_LOAD = 1;
  private static final int PT_DYNAMIC = 2;
  private static final int PT_INTERP = 3;
  private static final int DT_STRTAB = 5;
  private static final int DT_RPATH = 15;
  private static final int DT_RUNPATH = 29;
  private static final int DYNAMIC_ENTRY = 16;

  /** The most that is read of the headers, of the dynamic section, and of the path. */
  private static final int MAX_PIECE = 8192;

  private ElfRunPath() {}

  /** The program's RUNPATH or RPATH. It is empty for a script, and for a damaged file. */
  static List<String> of(String program) {
    try {
      String path = read(program);
      String origin = program.substring(0, program.lastIndexOf('/'));
      return path.isEmpty()
          ? List.of()
          : List.of(path.replace("${ORIGIN}", origin).replace("$ORIGIN", origin).split(":", -1));
    } catch (IndexOutOfBoundsException damaged) {
      return List.of();
    }
  }

  /** Whether it names no dynamic linker. That is false for a script, and for a damaged file. */
  static boolean isStatic(String program) {
    ByteBuffer headers = piece(program, 0);
    try {
      return isElf(headers)
          && IntStream.range(0, headers.getChar(E_PHNUM))
              .noneMatch(index -> headers.getInt(segment(headers, index)) == PT_INTERP);
    } catch (IndexOutOfBoundsException damaged) {
      return false;
    }
  }

  private static boolean isElf(ByteBuffer headers) {
    return headers.limit() >= E_PHNUM && (headers.getLong(0) & 0xffffffffffffL) == ELF;
  }

  private static String read(String program) {
    ByteBuffer headers = piece(program, 0);
    if (!isElf(headers)) {
      return "";
    }
    ByteBuffer dynamic = ByteBuffer.allocate(0);
    for (int index = 0; index < headers.getChar(E_PHNUM); index++) {
      int at = segment(headers, index);
      if (headers.getInt(at) == PT_DYNAMIC) {
        dynamic = piece(program, headers.getLong(at + P_OFFSET));
      }
    }
    long strings = -1;
    long path = -1;
    for (int at = 0; at < dynamic.limit() && dynamic.getLong(at) != 0; at += DYNAMIC_ENTRY) {
      long tag = dynamic.getLong(at);
      if (tag == DT_STRTAB) {
        strings = dynamic.getLong(at + Long.BYTES);
      } else if (tag == DT_RUNPATH || (tag == DT_RPATH && path < 0)) {
        path = dynamic.getLong(at + Long.BYTES);
      }
    }
    // The string table is given by its address in memory, and not by its place in the file.
    for (int index = 0; path >= 0 && index < headers.getChar(E_PHNUM); index++) {
      int at = segment(headers, index);
      long within = strings - headers.getLong(at + P_VADDR);
      if (headers.getInt(at) == PT_LOAD && within >= 0 && within < headers.getLong(at + P_FILESZ)) {
        byte[] text = piece(program, headers.getLong(at + P_OFFSET) + within + path).array();
        int end = 0;
        while (end < text.length && text[end] != 0) {
          end++;
        }
        return RawText.decode(text, 0, end);
      }
    }
    return "";
  }

  private static int segment(ByteBuffer headers, int index) {
    return headers.getInt(E_PHOFF) + index * headers.getChar(E_PHENTSIZE);
  }

  private static ByteBuffer piece(String program, long offset) {
    return ByteBuffer.wrap(
            offset < 0 ? new byte[0] : Descriptors.readPiece(program, offset, MAX_PIECE))
        .order(ByteOrder.LITTLE_ENDIAN);
  }
}
