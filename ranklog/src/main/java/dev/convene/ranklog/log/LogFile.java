package dev.convene.ranklog.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.ranklog.log.Definition.Origin;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** A log on disk, whether its rank ended well or not. */
public final class LogFile {
  private static final int LARGEST_JOB = 1 << 20;

  /** A call or a region, with the totals of those of its uses that found no room in the log. */
  public record Name(String text, Role role, long count, long ticks, long bytes) {}

  /** A call that was made after the log had filled, and never returned. */
  public record LateCall(int thread, int name, int comm, int peer, long start) {}

  /** What the rank noted of its communicators, in order, and the last name that it gave to each. */
  public record Definitions(List<Definition> list, Map<Integer, String> labels) {}

  private final Path path;
  private final Header header;
  private final List<Name> names = new ArrayList<>();
  private final List<LateCall> lateCalls = new ArrayList<>();
  private final SortedMap<Integer, long[]> blocks = new TreeMap<>();
  private final long length;

  private LogFile(Path path, ByteBuffer prelude) throws IOException {
    this.path = path;
    length = Files.size(path);
    header = header(prelude);
    readNames(prelude);
    readLateCalls(prelude);
    findBlocks();
  }

  /** Empty if the rank could not begin its log, which means that it found no room. */
  public static Optional<LogFile> open(Path path) throws IOException {
    ByteBuffer prelude = ByteBuffer.allocate(Layout.PRELUDE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    read(path, 0, prelude.array());
    int version = prelude.getInt(Layout.VERSION);
    if (prelude.getLong(0) == 0) {
      return Optional.empty();
    } else if (prelude.getLong(0) != Layout.MAGIC) {
      throw new IOException(path + " is not a rank's log");
    } else if (version != Layout.CURRENT_VERSION) {
      throw new IOException(
          "%s is a log of version %d, and this Convene reads version %d"
              .formatted(path, version, Layout.CURRENT_VERSION));
    }
    return Optional.of(new LogFile(path, prelude));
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

  /** Whether the file has lost its end since it was written. */
  public boolean isCut() {
    return length < Layout.PRELUDE_BYTES
        || (header.finalized() != 0 && length % Layout.BLOCK_BYTES != 0);
  }

  /** The threads that made calls, by their numbers. */
  public Set<Integer> threads() {
    return blocks.tailMap(0).keySet();
  }

  public Cursor calls(int thread) {
    return cursor(blocks.getOrDefault(thread, new long[0]));
  }

  /** The last moment at which the rank is known to have run, in ticks. */
  public long lastSign() throws IOException {
    long last = Math.max(header.origin(), Math.max(header.stopped(), header.finalized()));
    for (long[] lane : blocks.tailMap(0).values()) {
      Cursor cursor = cursor(Arrays.copyOfRange(lane, Math.max(0, lane.length - 2), lane.length));
      while (cursor.advance()) {
        last = Math.max(last, Math.max(cursor.start(), cursor.end()));
      }
    }
    return lateCalls.stream().mapToLong(LateCall::start).reduce(last, Math::max);
  }

  /** Reads at most so many definitions. */
  public Definitions definitions(int most) throws IOException {
    List<Definition> list = new ArrayList<>();
    Map<Integer, String> labels = new HashMap<>();
    List<Definition.Run> runs = new ArrayList<>();
    ByteArrayOutputStream label = new ByteArrayOutputStream();
    for (Cursor at = calls(Layout.DEFINITIONS); list.size() < most && at.advance(); ) {
      switch (at.kind()) {
        case MEMBERS ->
            runs.add(
                new Definition.Run(at.tag() != 0, at.comm(), at.start(), at.end(), at.bytes()));
        case DEFINE -> {
          if (at.tag() < 0 || at.tag() >= Origin.ALL.size()) {
            throw damaged("a communicator has the origin " + at.tag());
          }
          Origin origin = Origin.ALL.get(at.tag());
          list.add(
              new Definition(
                  at.comm(), at.peer(), origin, at.start(), at.name(), List.copyOf(runs)));
          runs.clear();
        }
        case LABEL -> {
          if (!at.isPart() || label.size() > Layout.TEXT_BYTES) {
            label.reset();
          }
          label.writeBytes(at.label());
          labels.put(at.comm(), text(ByteBuffer.wrap(label.toByteArray()), 0, label.size()));
        }
        default -> throw damaged("a call is among the communicators");
      }
    }
    return new Definitions(list, labels);
  }

  public IOException damaged(String how) {
    return new IOException(path + " is damaged: " + how);
  }

  private Header header(ByteBuffer in) throws IOException {
    int rank = in.getInt(Layout.RANK);
    int size = in.getInt(Layout.SIZE);
    double rate = in.getDouble(Layout.NANOSECONDS_PER_TICK);
    if (rank < 0 || rank >= size || size > LARGEST_JOB) {
      throw damaged("it says that it is of rank " + rank + " of " + size);
    } else if (!(rate >= 0 && rate <= 1e6)) {
      throw damaged("its clock has " + rate + " ns in a tick");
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

  private void readNames(ByteBuffer in) {
    for (int at = Layout.NAMES; at < Layout.OPEN_CALLS; at += Layout.NAME_BYTES) {
      Role role = Role.of(in.get(at + Layout.ROLE));
      if (role == Role.NONE && at > Layout.NAMES) {
        return;
      }
      names.add(
          new Name(
              text(in, at + Layout.TEXT, Layout.NAME_BYTES - Layout.TEXT).intern(),
              role,
              in.getLong(at + Layout.TOTAL_COUNT),
              in.getLong(at + Layout.TOTAL_TICKS),
              in.getLong(at + Layout.TOTAL_BYTES)));
    }
  }

  private void readLateCalls(ByteBuffer in) {
    for (int thread = 0; thread < Layout.OPEN_CALL_COUNT; thread++) {
      int at = Layout.OPEN_CALLS + thread * Layout.RECORD_BYTES;
      if (in.get(at + Layout.KIND) != 0 && in.getLong(at + Layout.END) == 0) {
        lateCalls.add(
            new LateCall(
                thread,
                in.getChar(at + Layout.NAME),
                in.getInt(at + Layout.COMM),
                in.getInt(at + Layout.PEER),
                in.getLong(at + Layout.START)));
      }
    }
  }

  private void findBlocks() throws IOException {
    Map<Integer, LongStream.Builder> lanes = new HashMap<>();
    ByteBuffer heading = ByteBuffer.allocate(Layout.RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    try (FileChannel file = FileChannel.open(path)) {
      for (long at = Layout.PRELUDE_BYTES; at < length; at += Layout.BLOCK_BYTES) {
        if (file.read(heading.clear(), at) == Layout.RECORD_BYTES
            && Kind.of(heading.get(Layout.KIND)) == Kind.BLOCK) {
          lanes.computeIfAbsent(heading.getInt(Layout.PEER), _ -> LongStream.builder()).add(at);
        }
      }
    }
    lanes.forEach((lane, places) -> blocks.put(lane, places.build().toArray()));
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

  private static String text(ByteBuffer in, int from, int most) {
    int length = 0;
    while (length < most && in.get(from + length) != 0) {
      length++;
    }
    byte[] bytes = new byte[length];
    in.get(from, bytes);
    return new String(bytes, UTF_8);
  }
}
