package dev.convene.runtime.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.convene.fuzz.FuzzTarget;
import dev.convene.fuzz.Scratch;
import dev.convene.trace.source.BuildIds;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;

/** A user's program, as a launch and a trace read its ELF headers. */
public final class ElfFiles implements FuzzTarget {
  private static final int HEADER = 64;
  private static final int SEGMENT = 56;
  private static final int DYNAMIC = HEADER + 4 * SEGMENT;
  private static final int NOTE = DYNAMIC + 48;
  private static final int STRINGS = NOTE + 24;
  private static final int SIZE = STRINGS + 32;
  private static final long BASE = 0x400000;

  private final Path file = Scratch.folder().resolve("program");

  /** A header, and segments that load the file, and hold a run path, a linker and a build ID. */
  @Override
  public List<byte[]> seeds() {
    ByteBuffer elf = ByteBuffer.allocate(SIZE).order(ByteOrder.LITTLE_ENDIAN);
    elf.putLong(0, 0x0102464c457fL).putLong(32, HEADER).putInt(54, 4 << 16 | SEGMENT);
    int[][] segments = {{1, 0, SIZE}, {2, DYNAMIC, 48}, {3, STRINGS, 1}, {4, NOTE, 24}};
    int at = HEADER;
    for (int[] segment : segments) {
      elf.putInt(at, segment[0]).putLong(at + 8, segment[1]).putLong(at + 16, BASE + segment[1]);
      elf.putLong(at + 32, segment[2]);
      at += SEGMENT;
    }
    elf.position(DYNAMIC).putLong(5).putLong(BASE + STRINGS).putLong(29).putLong(1);
    elf.position(NOTE).putInt(4).putInt(8).putInt(3).putInt(0x554e47).putLong(77);
    elf.put("\0$ORIGIN/../lib:/opt/lib".getBytes(US_ASCII));
    return List.of(elf.array());
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    Scratch.write(file, input);
    List<String> runPath = ElfRunPath.of(file.toString());
    long buildId = BuildIds.of(file);
    boolean isStatic = ElfRunPath.isStatic(file.toString());
    return !runPath.isEmpty() && buildId != 0 && !isStatic;
  }
}
