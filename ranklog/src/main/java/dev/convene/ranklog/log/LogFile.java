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

/** A log on disk, whether its rank ended well or not. */
public final class LogFile {
  private static final Pattern NAME = Pattern.compile(".+\\.\\d+\\.\\d+\\.log");

  /** A call or a region, with the totals of those of its uses that found no room in the log. */
  public record Name(String text, Role role, long count, long ticks, long bytes) {}

  /** A call that was made after the log had filled, and never returned. */
  public record LateCall(int thread, int name, int comm, int peer, long start) {}

  private final Path path;
  private final Header header;
  private final List<Name> names;
  private final List<LateCall> lateCalls;
  private final SortedMap<Integer, long[]> blocks = new TreeMap<>();
  private final boolean cut;

  private LogFile(Path path, Prelude prelude) throws IOException {
    this.path = path;
    header = prelude.header();
    names = prelude.names();
    lateCalls = prelude.lateCalls();
    cut = !findBlocks(prelude.length());
  }

  /** Empty if the rank could not begin its log, which means that it found no room. */
  public static Optional<LogFile> open(Path path) throws IOException {
    byte[] bytes = new byte[Layout.PRELUDE_BYTES];
    read(path, 0, bytes);
    Prelude prelude = new Prelude(path, bytes);
    return prelude.isBegun() ? Optional.of(new LogFile(path, prelude)) : Optional.empty();
  }

  /** Whether a file is named as a rank names its log. */
  public static boolean isNamedAsOne(Path file) {
    return NAME.matcher(file.getFileName().toString()).matches() && Files.isRegularFile(file);
  }

  /** Whether a file begins as a log of any version does, or as one that found no room. */
  public static boolean beginsAsOne(Path file) throws IOException {
    byte[] bytes = new byte[Long.BYTES];
    read(file, 0, bytes);
    long magic = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
    return magic == Layout.MAGIC || magic == 0;
  }

  Path path() {
    return path;
  }

  public Header header() {
    return header;
  }

  /** Each at the index by which records name it. */
  public List<Name> names() {
    return names;
  }

  public List<LateCall> lateCalls() {
    return lateCalls;
  }

  /**
   * Whether the file has lost blocks since it was written. Those after the first loss are unused.
   */
  public boolean isCut() {
    return cut;
  }

  /** The threads that made calls, by their numbers. */
  public Set<Integer> threads() {
    return blocks.tailMap(0).keySet();
  }

  public Cursor calls(int thread) {
    return cursor(blocks.getOrDefault(thread, new long[0]));
  }

  /** The last moment that the log tells of, in ticks. */
  public long lastSign() throws IOException {
    long last = Math.max(header.origin(), cut ? 0 : Math.max(header.stopped(), header.finalized()));
    for (long[] lane : blocks.tailMap(0).values()) {
      Cursor cursor = cursor(Arrays.copyOfRange(lane, Math.max(0, lane.length - 2), lane.length));
      while (cursor.advance()) {
        last = Math.max(last, Math.max(cursor.start(), cursor.end()));
      }
    }
    return lateCalls.stream().mapToLong(LateCall::start).reduce(last, Math::max);
  }

  /** The reason to do without this log, in words that follow its name. */
  public DamagedLogException fault(String words) {
    return new DamagedLogException(path, words);
  }

  public DamagedLogException damaged(String how) {
    return DamagedLogException.of(path, how);
  }

  /** Says whether all that the rank wrote are there. */
  private boolean findBlocks(long written) throws IOException {
    Map<Integer, LongStream.Builder> lanes = new HashMap<>();
    ByteBuffer heading = ByteBuffer.allocate(Layout.RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    try (FileChannel file = FileChannel.open(path)) {
      long at = Layout.PRELUDE_BYTES;
      while (file.read(heading.clear(), at) == Layout.RECORD_BYTES
          && Kind.of(heading.get(Layout.KIND)) == Kind.BLOCK) {
        lanes.computeIfAbsent(heading.getInt(Layout.PEER), _ -> LongStream.builder()).add(at);
        at += Layout.BLOCK_BYTES;
      }
      lanes.forEach((lane, places) -> blocks.put(lane, places.build().toArray()));
      return Math.min(at, file.size()) >= written;
    }
  }

  private Cursor cursor(long[] places) {
    return new Cursor((position, into) -> read(path, position, into), places);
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
