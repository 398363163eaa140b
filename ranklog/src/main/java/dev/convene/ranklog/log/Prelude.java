package dev.convene.ranklog.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Reads the part of a log that lies before its blocks. */
final class Prelude {
  private static final int LARGEST_JOB = 1 << 20;

  private final Path path;
  private final ByteBuffer in;

  Prelude(Path path, byte[] bytes) {
    this.path = path;
    in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  boolean isBegun() {
    return in.getLong(0) != 0;
  }

  /** Up to the end of the last block that the rank began. */
  long length() {
    return in.getLong(Layout.LENGTH);
  }

  Header header() throws IOException {
    int version = in.getInt(Layout.VERSION);
    int rank = in.getInt(Layout.RANK);
    int size = in.getInt(Layout.SIZE);
    double rate = in.getDouble(Layout.NANOSECONDS_PER_TICK);
    if (in.getLong(0) != Layout.MAGIC) {
      throw new DamagedLogException(path, "is not a rank's log");
    } else if (version != Layout.CURRENT_VERSION) {
      throw new DamagedLogException(
          path,
          "is a log of version %d, and this Convene reads version %d"
              .formatted(version, Layout.CURRENT_VERSION));
    } else if (Files.size(path) < Layout.PRELUDE_BYTES) {
      throw DamagedLogException.of(path, "it ends before its first call");
    } else if (rank < 0 || rank >= size || size > LARGEST_JOB) {
      throw DamagedLogException.of(path, "it says that it is of rank " + rank + " of " + size);
    } else if (!(rate >= 0 && rate <= 1e6)) {
      throw DamagedLogException.of(path, "its clock has " + rate + " ns in a tick");
    }
    Set<Gap> gaps = EnumSet.allOf(Gap.class);
    gaps.removeIf(gap -> (in.getInt(Layout.GAPS) & gap.bit) == 0);
    return new Header(
        text(in, Layout.JOB, Layout.TEXT_BYTES),
        rank,
        size,
        text(in, Layout.HOST, Layout.TEXT_BYTES),
        text(in, Layout.PROGRAM, Layout.TEXT_BYTES),
        text(in, Layout.LIBRARY, Layout.TEXT_BYTES),
        in.getLong(Layout.ORIGIN),
        in.getLong(Layout.ORIGIN_TIME),
        rate,
        in.getLong(Layout.FINALIZED),
        in.getLong(Layout.STOPPED),
        in.getInt(Layout.STOP) == Layout.DISK_FULL,
        gaps);
  }

  List<LogFile.Name> names() {
    List<LogFile.Name> names = new ArrayList<>();
    for (int at = Layout.NAMES; at < Layout.OPEN_CALLS; at += Layout.NAME_BYTES) {
      Role role = Role.of(in.get(at + Layout.ROLE));
      if (role == Role.NONE && at > Layout.NAMES) {
        break;
      }
      names.add(
          new LogFile.Name(
              text(in, at + Layout.TEXT, Layout.NAME_BYTES - Layout.TEXT).intern(),
              role,
              in.getLong(at + Layout.TOTAL_COUNT),
              in.getLong(at + Layout.TOTAL_TICKS),
              in.getLong(at + Layout.TOTAL_BYTES)));
    }
    return names;
  }

  List<LogFile.LateCall> lateCalls() {
    List<LogFile.LateCall> calls = new ArrayList<>();
    for (int thread = 0; thread < Layout.OPEN_CALL_COUNT; thread++) {
      int at = Layout.OPEN_CALLS + thread * Layout.RECORD_BYTES;
      if (in.get(at + Layout.KIND) != 0 && in.getLong(at + Layout.END) == 0) {
        calls.add(
            new LogFile.LateCall(
                thread,
                in.getChar(at + Layout.NAME),
                in.getInt(at + Layout.COMM),
                in.getInt(at + Layout.PEER),
                in.getLong(at + Layout.START)));
      }
    }
    return calls;
  }

  static String text(ByteBuffer in, int from, int most) {
    int length = 0;
    while (length < most && in.get(from + length) != 0) {
      length++;
    }
    byte[] bytes = new byte[length];
    in.get(from, bytes);
    return new String(bytes, UTF_8);
  }
}
