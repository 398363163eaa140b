package dev.convene.ranklog.log;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Reads a rank's log, whether the rank finalized, was killed or is still running. */
public final class LogFile {
  private static final Pattern NAME = Pattern.compile(".+\\.\\d+\\.\\d+\\.log");

  /** An entry of the name table: a call or a region, with its totals since the log became full. */
  public record NameEntry(String text, CallCategory category, long count, long ticks, long bytes) {}

  /** A call that started after the log became full, and never returned. */
  public record OverflowCall(int thread, int name, int comm, int peer, long start) {}

  private final Path path;
  private final LogHeader header;
  private final List<NameEntry> names;
  private final List<OverflowCall> overflowCalls;
  private final SortedMap<Integer, long[]> blocks = new TreeMap<>();
  private final boolean truncated;

  private LogFile(Path path, PreambleReader preamble) throws IOException {
    this.path = path;
    header = preamble.header();
    names = preamble.names();
    overflowCalls = preamble.overflowCalls();
    truncated = !findBlocks(preamble.length());
  }

  /** Opens a log. The result is empty if the rank had no disk space or memory to start it. */
  public static Optional<LogFile> open(Path path) throws IOException {
    byte[] bytes = new byte[LogFormat.PREAMBLE_BYTES];
    read(path, 0, bytes);
    PreambleReader preamble = new PreambleReader(path, bytes);
    return preamble.hasMagic() ? Optional.of(new LogFile(path, preamble)) : Optional.empty();
  }

  /** Whether a file is named JOB.RANK.PID.log. */
  public static boolean hasLogName(Path file) {
    return NAME.matcher(file.getFileName().toString()).matches() && Files.isRegularFile(file);
  }

  /**
   * Whether a file starts with the magic number, or with zeros as a log that was not started does.
   */
  public static boolean hasLogMagic(Path file) throws IOException {
    byte[] bytes = new byte[Long.BYTES];
    read(file, 0, bytes);
    long magic = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
    return magic == LogFormat.MAGIC || magic == 0;
  }

  Path path() {
    return path;
  }

  public LogHeader header() {
    return header;
  }

  /** The name table. Records refer to its entries by index. */
  public List<NameEntry> names() {
    return names;
  }

  public List<OverflowCall> overflowCalls() {
    return overflowCalls;
  }

  /**
   * Whether blocks that the rank wrote are missing. Blocks after the first missing one are ignored.
   */
  public boolean isTruncated() {
    return truncated;
  }

  /** The threads that made calls, by their numbers. */
  public Set<Integer> threads() {
    return blocks.tailMap(0).keySet();
  }

  public RecordCursor calls(int thread) {
    return cursor(blocks.getOrDefault(thread, new long[0]));
  }

  /** The latest time in the log, in ticks. */
  public long lastTicks() throws IOException {
    long last =
        Math.max(header.origin(), truncated ? 0 : Math.max(header.stopped(), header.finalized()));
    for (long[] thread : blocks.tailMap(0).values()) {
      RecordCursor cursor =
          cursor(Arrays.copyOfRange(thread, Math.max(0, thread.length - 2), thread.length));
      while (cursor.advance()) {
        last = Math.max(last, Math.max(cursor.start(), cursor.end()));
      }
    }
    return overflowCalls.stream().mapToLong(OverflowCall::start).reduce(last, Math::max);
  }

  /** An exception that rejects this log. Its message is the path, followed by the reason. */
  public DamagedLogException unusable(String reason) {
    return new DamagedLogException(path, reason);
  }

  public DamagedLogException damaged(String how) {
    return DamagedLogException.of(path, how);
  }

  /** Groups the blocks by thread. Returns whether the file has all {@code written} bytes. */
  private boolean findBlocks(long written) throws IOException {
    Map<Integer, LongStream.Builder> byThread = new HashMap<>();
    ByteBuffer heading = ByteBuffer.allocate(LogFormat.RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    try (FileChannel file = FileChannel.open(path)) {
      long at = LogFormat.PREAMBLE_BYTES;
      while (file.read(heading.clear(), at) == LogFormat.RECORD_BYTES
          && RecordKind.of(heading.get(LogFormat.KIND)) == RecordKind.BLOCK) {
        byThread.computeIfAbsent(heading.getInt(LogFormat.PEER), _ -> LongStream.builder()).add(at);
        at += LogFormat.BLOCK_BYTES;
      }
      byThread.forEach((thread, offsets) -> blocks.put(thread, offsets.build().toArray()));
      return Math.min(at, file.size()) >= written;
    }
  }

  private RecordCursor cursor(long[] offsets) {
    return new RecordCursor(this, offsets);
  }

  /** Fills an array from an offset in the file, with zeros past the end of the file. */
  void read(long position, byte[] into) throws IOException {
    read(path, position, into);
  }

  private static void read(Path path, long position, byte[] into) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      int present = Math.clamp(file.length() - position, 0, into.length);
      file.seek(position);
      file.readFully(into, 0, present);
      Arrays.fill(into, present, into.length, (byte) 0);
    }
  }
}
