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

/** Reads and checks the preamble of a log: the header, the name table and the overflow records. */
final class PreambleReader {
  private static final int MAX_RANKS = 1 << 20;

  private final Path path;
  private final ByteBuffer in;

  PreambleReader(Path path, byte[] bytes) {
    this.path = path;
    in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  boolean hasMagic() {
    return in.getLong(0) != 0;
  }

  /** The offset of the end of the last block that the rank started. */
  long length() {
    return in.getLong(LogFormat.LENGTH);
  }

  LogHeader header() throws IOException {
    int version = in.getInt(LogFormat.VERSION);
    int rank = in.getInt(LogFormat.RANK);
    int size = in.getInt(LogFormat.SIZE);
    double rate = in.getDouble(LogFormat.NANOSECONDS_PER_TICK);
    if (in.getLong(0) != LogFormat.MAGIC) {
      throw new DamagedLogException(path, "is not a rank's log");
    } else if (version != LogFormat.CURRENT_VERSION) {
      throw new DamagedLogException(
          path,
          "is a log of version %d, and this Convene reads version %d"
              .formatted(version, LogFormat.CURRENT_VERSION));
    } else if (Files.size(path) < LogFormat.PREAMBLE_BYTES) {
      throw DamagedLogException.of(path, "it ends before its first call");
    } else if (rank < 0 || rank >= size || size > MAX_RANKS) {
      throw DamagedLogException.of(path, "it says that it is of rank " + rank + " of " + size);
    } else if (!(rate >= 0 && rate <= 1e6)) {
      throw DamagedLogException.of(path, "its clock has " + rate + " ns in a tick");
    }
    Set<MissingData> missing = EnumSet.allOf(MissingData.class);
    missing.removeIf(flag -> (in.getInt(LogFormat.MISSING_DATA) & flag.bit) == 0);
    return new LogHeader(
        text(in, LogFormat.JOB, LogFormat.TEXT_BYTES),
        rank,
        size,
        text(in, LogFormat.HOST, LogFormat.TEXT_BYTES),
        text(in, LogFormat.PROGRAM, LogFormat.TEXT_BYTES),
        text(in, LogFormat.LIBRARY, LogFormat.TEXT_BYTES),
        in.getLong(LogFormat.ORIGIN),
        in.getLong(LogFormat.ORIGIN_TIME),
        rate,
        in.getLong(LogFormat.FINALIZED),
        in.getLong(LogFormat.STOPPED),
        in.getInt(LogFormat.STOP_REASON) == LogFormat.DISK_FULL,
        missing);
  }

  List<LogFile.NameEntry> names() {
    List<LogFile.NameEntry> names = new ArrayList<>();
    for (int at = LogFormat.NAMES; at < LogFormat.OVERFLOW_CALLS; at += LogFormat.NAME_BYTES) {
      CallCategory category = CallCategory.of(in.get(at + LogFormat.CATEGORY));
      if (category == CallCategory.NONE && at > LogFormat.NAMES) {
        break;
      }
      names.add(
          new LogFile.NameEntry(
              text(in, at + LogFormat.TEXT, LogFormat.NAME_BYTES - LogFormat.TEXT).intern(),
              category,
              in.getLong(at + LogFormat.TOTAL_COUNT),
              in.getLong(at + LogFormat.TOTAL_TICKS),
              in.getLong(at + LogFormat.TOTAL_BYTES)));
    }
    return names;
  }

  List<LogFile.OverflowCall> overflowCalls() {
    List<LogFile.OverflowCall> calls = new ArrayList<>();
    for (int thread = 0; thread < LogFormat.OVERFLOW_CALL_COUNT; thread++) {
      int at = LogFormat.OVERFLOW_CALLS + thread * LogFormat.RECORD_BYTES;
      if (in.get(at + LogFormat.KIND) != 0 && in.getLong(at + LogFormat.END) == 0) {
        calls.add(
            new LogFile.OverflowCall(
                thread,
                in.getChar(at + LogFormat.NAME),
                in.getInt(at + LogFormat.COMM),
                in.getInt(at + LogFormat.PEER),
                in.getLong(at + LogFormat.START)));
      }
    }
    return calls;
  }

  static String text(ByteBuffer in, int from, int maxLength) {
    int length = 0;
    while (length < maxLength && in.get(from + length) != 0) {
      length++;
    }
    byte[] bytes = new byte[length];
    in.get(from, bytes);
    return new String(bytes, UTF_8);
  }
}
