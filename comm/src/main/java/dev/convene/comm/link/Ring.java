package dev.convene.comm.link;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * One end of a ring buffer of frames in shared memory, with one writer and one reader.
 *
 * <pre>
 * | frames read | reader sleeps | slot | slot | ... | bulk area |
 * </pre>
 *
 * <p>A slot holds a header and a short payload. A longer payload lies in the bulk area. For each
 * frame:
 *
 * <ol>
 *   <li>The writer stores the payload and the header.
 *   <li>It stores the frame's number in the slot's first word, with release order.
 *   <li>The reader polls that word with acquire order, and uses the payload in place. So the cache
 *       line that it polls also brings the message.
 *   <li>It stores its count of frames read, with release order, which frees the space.
 * </ol>
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>The writer is never ahead of the reader by more than the slots, or by more than the bulk
 *       area.
 *   <li>Both ends compute a payload's position from the sizes of the frames so far, so no position
 *       is sent.
 *   <li>A payload is contiguous, and takes at most a quarter of the bulk area.
 * </ul>
 *
 * <p>Caveats: the writer reloads the reader's count only when the ring seems full, since each load
 * moves a cache line. Each part starts on its own pair of cache lines, since CPUs prefetch lines in
 * pairs. The reader trusts the sizes that the writer stores.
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

  /** The number of frames that this end has written or read. It may wrap around. */
  private int count;

  /** The bytes of the bulk area that those frames took, including gaps. */
  private long bulkCount;

  private int knownRead;
  private long knownBulkRead;

  /** The writer's {@link #bulkCount} after the frame in each slot. */
  private final long[] bulkCounts;

  /** {@code bulk} is the size of the bulk area, a power of two. The memory must start as zeros. */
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

  /** The largest payload of a frame. */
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

  /** Returns whether the reader sleeps, and clears the flag, so that it is woken only once. */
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

  /**
   * Where the next payload starts. If it would pass the end of the area, it starts at the
   * beginning.
   */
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
