package dev.convene.comm.link;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * One end of a queue of frames in shared memory, with one writer and one reader.
 *
 * <pre>
 * | frames read | reader sleeps | slot | slot | ... | bulk |
 * </pre>
 *
 * <p>A slot holds a header and a short payload. Its first word is the frame's number, written last,
 * so the reader polls the very cache line that brings the message. Longer payloads lie in the bulk
 * area, at places that both ends work out alike. The writer looks at the reader's count only when
 * it seems to have no room. Each part has its own pair of cache lines, as CPUs fetch them in pairs.
 */
final class Ring {
  private static final VarHandle WORD = JAVA_INT.varHandle().withInvokeExactBehavior();
  private static final int LINE_PAIR = 128;
  private static final int SLOT = 256;
  private static final int INLINE = SLOT - Frame.HEADER;
  private static final int CONTROL = 4096;
  private static final int MAX_PAYLOAD = 256 << 10;

  private final MemorySegment memory;
  private final long readCountAt;
  private final long sleepsAt;
  private final long slotsAt;
  private final long bulkAt;
  private final int slots;
  private final int bulk;

  /** The frames that this end has written or read. It may wrap round. */
  private int count;

  /** The bytes of bulk that those took, gaps included. */
  private long bulkCount;

  private int knownRead;
  private long knownBulkRead;

  /** The writer's {@link #bulkCount} after the frame in each slot. */
  private final long[] bulkCounts;

  /** {@code bulk} is a power of two. The memory starts as zeros. */
  Ring(MemorySegment memory, long at, int bulk) {
    this.memory = memory;
    this.bulk = bulk;
    slots = slots(bulk);
    readCountAt = at;
    sleepsAt = at + LINE_PAIR;
    slotsAt = at + CONTROL;
    bulkAt = slotsAt + (long) slots * SLOT;
    bulkCounts = new long[slots];
  }

  static long footprint(int bulk) {
    return CONTROL + (long) slots(bulk) * SLOT + bulk;
  }

  /** The most payload of a frame. */
  static int maxPayload(int bulk) {
    return Math.min(bulk / 4, MAX_PAYLOAD);
  }

  boolean write(Frame frame, Span data, long from) {
    int size = frame.size;
    long start = size > INLINE ? bulkStart(size) : bulkCount;
    long end = size > INLINE ? start + padded(size) : start;
    if (!hasRoom(end) && !(reloadReadCount() && hasRoom(end))) {
      return false;
    }
    long slot = slot();
    if (size > 0) {
      data.copyTo(from, memory, size > INLINE ? bulkAddress(start) : slot + Frame.HEADER, size);
    }
    frame.store(memory, slot);
    bulkCounts[count & (slots - 1)] = end;
    bulkCount = end;
    WORD.setRelease(memory, slot, ++count);
    return true;
  }

  boolean peek(Frame frame) {
    long slot = slot();
    if ((int) WORD.getAcquire(memory, slot) != count + 1) {
      return false;
    }
    frame.load(memory, slot);
    if (frame.size > INLINE) {
      frame.payload = bulkAddress(bulkStart(frame.size));
    }
    return true;
  }

  void consume(Frame frame) {
    if (frame.size > INLINE) {
      bulkCount = bulkStart(frame.size) + padded(frame.size);
    }
    WORD.setRelease(memory, readCountAt, ++count);
  }

  void setReaderSleeps(boolean sleeps) {
    WORD.setVolatile(memory, sleepsAt, sleeps ? 1 : 0);
  }

  /** Whether the reader sleeps. It is then taken to be awake, so that it is woken only once. */
  boolean takeWakeup() {
    return (int) WORD.getOpaque(memory, sleepsAt) != 0
        && (int) WORD.getAndSet(memory, sleepsAt, 0) != 0;
  }

  private boolean hasRoom(long bulkEnd) {
    return count - knownRead < slots && bulkEnd - knownBulkRead <= bulk;
  }

  private boolean reloadReadCount() {
    int read = (int) WORD.getAcquire(memory, readCountAt);
    if (read == knownRead) {
      return false;
    }
    knownRead = read;
    knownBulkRead = bulkCounts[(read - 1) & (slots - 1)];
    return true;
  }

  private long slot() {
    return slotsAt + (long) (count & (slots - 1)) * SLOT;
  }

  /** A payload is never cut in two: if it would pass the end, it starts the next lap. */
  private long bulkStart(int size) {
    long left = bulk - (bulkCount & (bulk - 1));
    return size <= left ? bulkCount : bulkCount + left;
  }

  private long bulkAddress(long start) {
    return bulkAt + (start & (bulk - 1));
  }

  private static int padded(int size) {
    return (size + LINE_PAIR - 1) & -LINE_PAIR;
  }

  private static int slots(int bulk) {
    return Math.clamp(bulk / (8 * SLOT), 32, 128);
  }
}
