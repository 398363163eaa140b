package dev.convene.ranklog.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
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

  /** The start of the header, as it was before the rest was read. */
  private final ByteBuffer before;

  /** The final checksum, or 0 if there was none during the whole read. */
  private final long finalChecksum;

  PreambleReader(Path path) throws IOException {
    this.path = path;
    try (LogBytes file = new LogBytes(path)) {
      before = file.read(0, LogFormat.JOB);
      in = file.read(0, LogFormat.PREAMBLE_BYTES);
      ByteBuffer firstCalls =
          file.read(LogFormat.PREAMBLE_BYTES + LogFormat.BLOCK_BYTES, LogFormat.RECORD_BYTES);
      ByteBuffer after = file.read(0, LogFormat.JOB);
      long checksum = before.getLong(LogFormat.FINAL_CHECKSUM);
      finalChecksum = checksum == after.getLong(LogFormat.FINAL_CHECKSUM) ? checksum : 0;
      // Names and calls are written only after the magic number.
      if (after.getLong(0) == 0
          && (in.get(LogFormat.NAMES + LogFormat.NAME_BYTES + LogFormat.CATEGORY) != 0
              || firstCalls.get(LogFormat.KIND) != 0)) {
        throw DamagedLogException.of(path, "its header is zeroed");
      }
    }
  }

  boolean isBegun() {
    return before.getLong(0) != 0;
  }

  int version() {
    return in.getInt(LogFormat.VERSION);
  }

  /** The offset of the end of the last block that the rank started. */
  long length() {
    return before.getLong(LogFormat.LENGTH);
  }

  LogHeader header() throws IOException {
    int version = version();
    int rank = in.getInt(LogFormat.RANK);
    int size = in.getInt(LogFormat.SIZE);
    double rate = in.getDouble(LogFormat.NANOSECONDS_PER_TICK);
    if (in.getLong(0) != LogFormat.MAGIC) {
      throw new DamagedLogException(path, "is not a rank's log");
    } else if (version < 1 || version > LogFormat.CURRENT_VERSION) {
      throw new DamagedLogException(
          path,
          "is a log of version %d, and this Convene reads versions 1 to %d"
              .formatted(version, LogFormat.CURRENT_VERSION));
    } else if (Files.size(path) < LogFormat.PREAMBLE_BYTES) {
      throw DamagedLogException.of(path, "it ends before its first call");
    } else if (rank < 0 || rank >= size || size > MAX_RANKS) {
      throw DamagedLogException.of(path, "it says that it is of rank " + rank + " of " + size);
    } else if (!(rate >= 0 && rate <= 1e6)) {
      throw DamagedLogException.of(path, "its clock has " + rate + " ns in a tick");
    } else if (finalChecksum != 0 && finalChecksum != Checksum.ofFinalHeader(in)) {
      throw DamagedLogException.of(path, "its header does not match its checksum");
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

  List<LogFile.NameEntry> names() throws DamagedLogException {
    long checksum = before.getLong(LogFormat.NAMES_CHECKSUM);
    int last = version() == 1 ? LogFormat.NAME_COUNT - 1 : Checksum.items(checksum);
    if (version() > 1 && (last >= LogFormat.NAME_COUNT || checksum != Checksum.ofNames(in, last))) {
      throw DamagedLogException.of(path, "its header and names do not match their checksum");
    }
    List<LogFile.NameEntry> names = new ArrayList<>();
    for (int at = LogFormat.NAMES; names.size() <= last; at += LogFormat.NAME_BYTES) {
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

  List<LogFile.OverflowCall> overflowCalls(CallSites sites) throws DamagedLogException {
    List<LogFile.OverflowCall> calls = new ArrayList<>();
    for (int thread = 0; thread < LogFormat.OVERFLOW_CALL_COUNT; thread++) {
      int at = LogFormat.OVERFLOW_CALLS + thread * LogFormat.RECORD_BYTES;
      int name = in.getChar(at + LogFormat.NAME);
      if (name == 0 && version() > 1) {
        throw DamagedLogException.of(path, "the record at byte " + at + " is zeroed");
      } else if (in.get(at + LogFormat.KIND) != 0 && in.getLong(at + LogFormat.END) == 0) {
        calls.add(
            new LogFile.OverflowCall(
                thread,
                sites.name(name),
                in.getInt(at + LogFormat.COMM),
                in.getInt(at + LogFormat.PEER),
                in.getLong(at + LogFormat.START),
                sites.site(name)));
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
