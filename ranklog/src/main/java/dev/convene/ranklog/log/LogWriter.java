package dev.convene.ranklog.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes the log of a JVM rank, in the same {@linkplain LogFormat format} as the C interposer.
 *
 * <p>The order of use: the constructor creates the file and writes the header. {@link #name}
 * registers each call or region before its first use. Each thread gets a {@link #threadWriter} and
 * records its calls there. {@link #define} and {@link #label} record communicators, {@link #site} a
 * call site, and {@link #finalized} marks a normal end.
 *
 * <p>Any thread may use this class. Its lock guards the name table, the definitions, the totals and
 * the allocation of blocks. A thread takes the lock only once for each block of its calls.
 *
 * <p>Caveats: the file is memory-mapped and is never closed or flushed; the kernel keeps what was
 * written, even if the rank is killed. After the constructor, a full log or disk throws nothing.
 * The header records the stop, and only totals are kept from then on.
 */
public final class LogWriter {
  /** The environment variables through which {@code --trace} turns logging on. */
  public static final String FOLDER_VARIABLE = "CONVENE_TRACE_DIR";

  public static final String LIMIT_VARIABLE = "CONVENE_TRACE_LIMIT";

  private static final String OTHERS = "other regions";

  /** The fields of the header that identify the rank. */
  public record RankInfo(
      String job, int rank, int size, String host, String program, String library) {}

  /** A clock in nanoseconds. It must never return 0, which in a log means "not yet". */
  private final LongSupplier clock;

  private final BlockAllocator allocator;
  private final ByteBuffer preamble;
  private final Map<Map.Entry<String, CallCategory>, Integer> names = new HashMap<>();
  private final List<ThreadWriter> threadWriters = new ArrayList<>();
  private final Map<String, Integer> sourceFiles = new HashMap<>();
  private final Map<List<Object>, Integer> sites = new HashMap<>();
  private boolean definitionsFull;
  private ByteBuffer definitions;
  private boolean stopped;

  /**
   * Creates a log in a folder.
   *
   * @param timeOfDay the offset that turns the clock's value into nanoseconds since 1970
   */
  public LogWriter(Path folder, long limit, RankInfo info, LongSupplier clock, long timeOfDay)
      throws IOException {
    this.clock = clock;
    long pid = ProcessHandle.current().pid();
    Path file = folder.resolve(info.job() + "." + info.rank() + "." + pid + ".log");
    allocator = new BlockAllocator(Files.createFile(file), limit);
    preamble = allocator.allocate(LogFormat.PREAMBLE_BYTES);
    definitions = newBlock(LogFormat.DEFINITIONS);
    long origin = clock.getAsLong();
    preamble.putInt(LogFormat.VERSION, LogFormat.CURRENT_VERSION).putInt(LogFormat.PID, (int) pid);
    preamble.putInt(LogFormat.RANK, info.rank()).putInt(LogFormat.SIZE, info.size());
    preamble.putLong(LogFormat.ORIGIN, origin).putLong(LogFormat.ORIGIN_TIME, origin + timeOfDay);
    preamble.putDouble(LogFormat.NANOSECONDS_PER_TICK, 1);
    preamble.put(LogFormat.JOB, text(info.job(), LogFormat.TEXT_BYTES));
    preamble.put(LogFormat.HOST, text(info.host(), LogFormat.TEXT_BYTES));
    preamble.put(LogFormat.PROGRAM, text(info.program(), LogFormat.TEXT_BYTES));
    preamble.put(LogFormat.LIBRARY, text(info.library(), LogFormat.TEXT_BYTES));
    for (int thread = 0; thread < LogFormat.OVERFLOW_CALL_COUNT; thread++) {
      // Zeros mean damage.
      preamble.putChar(
          LogFormat.OVERFLOW_CALLS + thread * LogFormat.RECORD_BYTES + LogFormat.NAME,
          Character.MAX_VALUE);
    }
    preamble.putLong(LogFormat.NAMES_CHECKSUM, Checksum.ofNames(preamble, 0));
    VarHandle.releaseFence();
    preamble.putLong(0, LogFormat.MAGIC);
  }

  /**
   * Returns the index of a call or a region in the name table, adding it if it is new. When the
   * table is full, all further names share the entry "other regions".
   */
  public synchronized int name(String text, CallCategory category) {
    Integer known = names.get(Map.entry(text, category));
    if (known != null) {
      return known;
    } else if (names.size() >= LogFormat.NAME_COUNT - 2
        && !(text.equals(OTHERS) && category == CallCategory.REGION)) {
      return name(OTHERS, CallCategory.REGION);
    }
    int index = names.size() + 1;
    int at = LogFormat.NAMES + index * LogFormat.NAME_BYTES;
    preamble.put(at + LogFormat.TEXT, text(text, LogFormat.NAME_BYTES - LogFormat.TEXT));
    preamble.put(at + LogFormat.CATEGORY, category.code());
    storeChecksum(LogFormat.NAMES_CHECKSUM, Checksum.ofNames(preamble, index));
    names.put(Map.entry(text, category), index);
    return index;
  }

  /**
   * Returns the number of a call site, adding it if it is new. If there is no room for it, returns
   * the name.
   */
  public synchronized int site(int name, String file, int line, String function) {
    List<Object> key = List.of(name, file, line, function);
    int number = LogFormat.FIRST_SITE + sites.size();
    if (sites.containsKey(key) || number > Character.MAX_VALUE) {
      return sites.getOrDefault(key, name);
    }
    int fileNumber = sourceFiles.getOrDefault(file, sourceFiles.size() + 1);
    if (sourceFiles.putIfAbsent(file, fileNumber) == null) {
      appendText(file);
      append(
          record().putInt(LogFormat.PEER, fileNumber).putInt(LogFormat.TAG, CallSites.SOURCE_FILE),
          RecordKind.CODE);
    }
    appendText(function);
    ByteBuffer record = record().putLong(LogFormat.START, line).putInt(LogFormat.PEER, fileNumber);
    if (!append(
        record.putInt(LogFormat.TAG, number).putChar(LogFormat.NAME, (char) name),
        RecordKind.SITE)) {
      return name;
    }
    sites.put(key, number);
    return number;
  }

  /** A writer for the calling thread only. It may be reused from a thread that has ended. */
  public synchronized ThreadWriter threadWriter() {
    for (ThreadWriter writer : threadWriters) {
      if (writer.tryReuse()) {
        return writer;
      }
    }
    int number = threadWriters.size();
    ByteBuffer overflow =
        number < LogFormat.OVERFLOW_CALL_COUNT
            ? preamble.slice(
                LogFormat.OVERFLOW_CALLS + number * LogFormat.RECORD_BYTES, LogFormat.RECORD_BYTES)
            : ByteBuffer.allocate(LogFormat.RECORD_BYTES);
    threadWriters.add(new ThreadWriter(this, number, overflow.order(ByteOrder.LITTLE_ENDIAN)));
    return threadWriters.getLast();
  }

  public synchronized void define(CommDefinition definition) {
    for (CommDefinition.MemberRange range : definition.ranges()) {
      ByteBuffer record =
          record().putLong(LogFormat.START, range.first()).putLong(LogFormat.END, range.stride());
      record.putLong(LogFormat.BYTES, range.count()).putInt(LogFormat.TAG, range.remote() ? 1 : 0);
      appendDefinition(record.putInt(LogFormat.COMM, range.base()), RecordKind.MEMBERS);
    }
    ByteBuffer record =
        record()
            .putLong(LogFormat.START, definition.ticks())
            .putInt(LogFormat.COMM, definition.id());
    record
        .putInt(LogFormat.PEER, definition.parent())
        .putChar(LogFormat.NAME, (char) definition.name());
    appendDefinition(
        record.putInt(LogFormat.TAG, CommDefinition.Origin.ALL.indexOf(definition.origin())),
        RecordKind.DEFINE);
  }

  public synchronized void label(int comm, String name) {
    byte[] text = text(name, LogFormat.TEXT_BYTES);
    for (int at = 0; at == 0 || at < text.length; at += LogFormat.LABEL_BYTES) {
      ByteBuffer record = record().put(0, Arrays.copyOfRange(text, at, at + LogFormat.LABEL_BYTES));
      appendDefinition(
          record.putInt(LogFormat.COMM, comm).put(LogFormat.PART, (byte) (at > 0 ? 1 : 0)),
          RecordKind.LABEL);
    }
  }

  public long ticks() {
    return clock.getAsLong();
  }

  public synchronized void finalized() {
    BlockWriter.seal(definitions);
    preamble.putLong(LogFormat.FINALIZED, ticks());
    storeChecksum(LogFormat.FINAL_CHECKSUM, Checksum.ofFinalHeader(preamble));
  }

  /** A block for a thread's calls, positioned after its heading, or null if the log is full. */
  synchronized @Nullable ByteBuffer blockFor(int thread) {
    int stop = LogFormat.AT_LIMIT;
    try {
      if (!stopped && allocator.allowsBlock(false)) {
        return newBlock(thread);
      }
    } catch (IOException e) {
      stop = LogFormat.DISK_FULL;
    }
    if (!stopped) {
      stopped = true;
      preamble.putLong(LogFormat.STOPPED, ticks()).putInt(LogFormat.STOP_REASON, stop);
    }
    return null;
  }

  synchronized void addToTotals(int name, long count, long ticks, long bytes) {
    int at = LogFormat.NAMES + name * LogFormat.NAME_BYTES;
    add(at + LogFormat.TOTAL_COUNT, count);
    add(at + LogFormat.TOTAL_TICKS, ticks);
    add(at + LogFormat.TOTAL_BYTES, bytes);
  }

  private void add(int at, long amount) {
    preamble.putLong(at, preamble.getLong(at) + amount);
  }

  private void storeChecksum(int at, long checksum) {
    VarHandle.releaseFence();
    preamble.putLong(at, checksum);
  }

  private ByteBuffer newBlock(int thread) throws IOException {
    long offset = allocator.used();
    ByteBuffer block = allocator.allocate(LogFormat.BLOCK_BYTES).putInt(LogFormat.PEER, thread);
    block.putLong(LogFormat.OFFSET, offset).putInt(LogFormat.USED, LogFormat.RECORD_BYTES);
    VarHandle.storeStoreFence();
    block.put(LogFormat.KIND, RecordKind.BLOCK.code);
    VarHandle.storeStoreFence();
    preamble.putLong(LogFormat.LENGTH, allocator.used());
    return block.position(LogFormat.RECORD_BYTES);
  }

  private void appendDefinition(ByteBuffer record, RecordKind kind) {
    if (!append(record, kind)) {
      preamble.putInt(LogFormat.MISSING_DATA, MissingData.COMMUNICATORS.bit);
    }
  }

  private void appendText(String value) {
    byte[] text = text(value, LogFormat.TEXT_BYTES);
    for (int at = 0; at < text.length; at += LogFormat.LABEL_BYTES) {
      append(
          record().put(0, Arrays.copyOfRange(text, at, at + LogFormat.LABEL_BYTES)),
          RecordKind.TEXT);
    }
  }

  /**
   * Nothing is appended after a failure, because the records before it describe something that was
   * never defined.
   */
  private boolean append(ByteBuffer record, RecordKind kind) {
    definitionsFull = definitionsFull || !(definitions.hasRemaining() || extendDefinitions());
    if (!definitionsFull) {
      BlockWriter.publish(definitions.put(record.put(LogFormat.KIND, kind.code)));
    }
    return !definitionsFull;
  }

  private boolean extendDefinitions() {
    BlockWriter.seal(definitions);
    try {
      definitions = allocator.allowsBlock(true) ? newBlock(LogFormat.DEFINITIONS) : definitions;
      return definitions.hasRemaining();
    } catch (IOException diskFull) {
      return false;
    }
  }

  private static ByteBuffer record() {
    return ByteBuffer.allocate(LogFormat.RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** The text in UTF-8, cut so that a NUL still fits in the field. */
  private static byte[] text(String text, int capacity) {
    byte[] bytes = text.getBytes(UTF_8);
    return Arrays.copyOf(bytes, Math.min(bytes.length, capacity - 1));
  }
}
