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

/** Writes a rank's log from Java, as the C interposer does from C. Any thread may use it. */
public final class LogWriter {
  /** The variables by which {@code --trace} asks a rank for a log. */
  public static final String FOLDER_VARIABLE = "CONVENE_TRACE_DIR";

  public static final String LIMIT_VARIABLE = "CONVENE_TRACE_LIMIT";

  private static final String OTHERS = "other regions";

  /** Whose log it is. */
  public record Owner(
      String job, int rank, int size, String host, String program, String library) {}

  /** Gives nanoseconds, which are never 0. */
  private final LongSupplier clock;

  private final Room room;
  private final ByteBuffer prelude;
  private final Map<Map.Entry<String, Role>, Integer> names = new HashMap<>();
  private final List<Pen> pens = new ArrayList<>();
  private ByteBuffer definitions;
  private boolean stopped;

  /**
   * Creates a log in a folder.
   *
   * @param timeOfDay the nanoseconds since 1970, less what the clock gives at the same moment
   */
  public LogWriter(Path folder, long limit, Owner owner, LongSupplier clock, long timeOfDay)
      throws IOException {
    this.clock = clock;
    long pid = ProcessHandle.current().pid();
    Path file = folder.resolve(owner.job() + "." + owner.rank() + "." + pid + ".log");
    room = new Room(Files.createFile(file), limit);
    prelude = room.take(Layout.PRELUDE_BYTES);
    definitions = block(Layout.DEFINITIONS);
    long origin = clock.getAsLong();
    prelude.putInt(Layout.VERSION, Layout.CURRENT_VERSION).putInt(Layout.PID, (int) pid);
    prelude.putInt(Layout.RANK, owner.rank()).putInt(Layout.SIZE, owner.size());
    prelude.putLong(Layout.ORIGIN, origin).putLong(Layout.ORIGIN_TIME, origin + timeOfDay);
    prelude.putDouble(Layout.NANOSECONDS_PER_TICK, 1);
    prelude.put(Layout.JOB, text(owner.job(), Layout.TEXT_BYTES));
    prelude.put(Layout.HOST, text(owner.host(), Layout.TEXT_BYTES));
    prelude.put(Layout.PROGRAM, text(owner.program(), Layout.TEXT_BYTES));
    prelude.put(Layout.LIBRARY, text(owner.library(), Layout.TEXT_BYTES));
    prelude.putLong(0, Layout.MAGIC);
  }

  /** The index of a call or a region. Once the table is nearly full, new regions share one. */
  public synchronized int name(String text, Role role) {
    Integer known = names.get(Map.entry(text, role));
    if (known != null) {
      return known;
    } else if (names.size() >= Layout.NAME_COUNT - 2
        && !(text.equals(OTHERS) && role == Role.REGION)) {
      return name(OTHERS, Role.REGION);
    }
    int index = names.size() + 1;
    int at = Layout.NAMES + index * Layout.NAME_BYTES;
    prelude.put(at + Layout.TEXT, text(text, Layout.NAME_BYTES - Layout.TEXT));
    prelude.put(at + Layout.ROLE, role.code());
    names.put(Map.entry(text, role), index);
    return index;
  }

  /** A pen for the calling thread alone: a new one, or that of a thread which has ended. */
  public synchronized Pen pen() {
    for (Pen pen : pens) {
      if (pen.adopt()) {
        return pen;
      }
    }
    int number = pens.size();
    ByteBuffer overflow =
        number < Layout.OPEN_CALL_COUNT
            ? prelude.slice(Layout.OPEN_CALLS + number * Layout.RECORD_BYTES, Layout.RECORD_BYTES)
            : ByteBuffer.allocate(Layout.RECORD_BYTES);
    pens.add(new Pen(this, number, overflow.order(ByteOrder.LITTLE_ENDIAN)));
    return pens.getLast();
  }

  public synchronized void define(Definition made) {
    for (Definition.Run run : made.runs()) {
      ByteBuffer record =
          record().putLong(Layout.START, run.first()).putLong(Layout.END, run.stride());
      record.putLong(Layout.BYTES, run.count()).putInt(Layout.TAG, run.remote() ? 1 : 0);
      append(record.putInt(Layout.COMM, run.base()), Kind.MEMBERS);
    }
    ByteBuffer record = record().putLong(Layout.START, made.ticks()).putInt(Layout.COMM, made.id());
    record.putInt(Layout.PEER, made.parent()).putChar(Layout.NAME, (char) made.name());
    append(record.putInt(Layout.TAG, Definition.Origin.ALL.indexOf(made.origin())), Kind.DEFINE);
  }

  public synchronized void label(int comm, String name) {
    byte[] text = text(name, Layout.TEXT_BYTES);
    for (int at = 0; at == 0 || at < text.length; at += Layout.LABEL_BYTES) {
      ByteBuffer record = record().put(0, Arrays.copyOfRange(text, at, at + Layout.LABEL_BYTES));
      append(
          record.putInt(Layout.COMM, comm).put(Layout.PART, (byte) (at > 0 ? 1 : 0)), Kind.LABEL);
    }
  }

  public long ticks() {
    return clock.getAsLong();
  }

  public void finalized() {
    prelude.putLong(Layout.FINALIZED, ticks());
  }

  /** A block for a thread's calls, positioned after its heading, or null if the log is full. */
  synchronized @Nullable ByteBuffer blockFor(int thread) {
    int stop = Layout.AT_LIMIT;
    try {
      if (!stopped && room.allowsBlock(false)) {
        return block(thread);
      }
    } catch (IOException e) {
      stop = Layout.DISK_FULL;
    }
    if (!stopped) {
      stopped = true;
      prelude.putLong(Layout.STOPPED, ticks()).putInt(Layout.STOP, stop);
    }
    return null;
  }

  synchronized void addToTotals(int name, long count, long ticks, long bytes) {
    int at = Layout.NAMES + name * Layout.NAME_BYTES;
    add(at + Layout.TOTAL_COUNT, count);
    add(at + Layout.TOTAL_TICKS, ticks);
    add(at + Layout.TOTAL_BYTES, bytes);
  }

  private void add(int at, long amount) {
    prelude.putLong(at, prelude.getLong(at) + amount);
  }

  private ByteBuffer block(int lane) throws IOException {
    ByteBuffer block = room.take(Layout.BLOCK_BYTES).putInt(Layout.PEER, lane);
    block.put(Layout.KIND, Kind.BLOCK.code);
    VarHandle.storeStoreFence();
    prelude.putLong(Layout.LENGTH, room.used());
    return block.position(Layout.RECORD_BYTES);
  }

  private void append(ByteBuffer record, Kind kind) {
    int gaps = prelude.getInt(Layout.GAPS);
    if ((gaps & Gap.COMMUNICATORS.bit) == 0
        && (definitions.hasRemaining() || extendDefinitions())) {
      int at = definitions.position();
      definitions.put(record);
      VarHandle.storeStoreFence();
      definitions.put(at + Layout.KIND, kind.code);
    } else {
      prelude.putInt(Layout.GAPS, gaps | Gap.COMMUNICATORS.bit);
    }
  }

  private boolean extendDefinitions() {
    try {
      definitions = room.allowsBlock(true) ? block(Layout.DEFINITIONS) : definitions;
      return definitions.hasRemaining();
    } catch (IOException diskFull) {
      return false;
    }
  }

  private static ByteBuffer record() {
    return ByteBuffer.allocate(Layout.RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** As much as fits before a NUL. */
  private static byte[] text(String text, int room) {
    byte[] bytes = text.getBytes(UTF_8);
    return Arrays.copyOf(bytes, Math.min(bytes.length, room - 1));
  }
}
