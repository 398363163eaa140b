package dev.convene.comm.link;

import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Span;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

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
  private static final int LINE_PAIR = 128;
  private static final int SLOT = 256;
  private static final int INLINE = SLOT - Frame.HEADER;
  private static final int CONTROL = 4096;
  private static final int MAX_PAYLOAD = 256 << 10;

  private final Area memory;
  private final ByteBuffer words;
  private final int readCountAt;
  private final int sleepsAt;
  private final int slotsAt;
  private final int bulkAt;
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
  Ring(Area memory, int at, int bulk) {
    this.memory = memory;
    words = memory.buffer;
    this.bulk = bulk;
    slots = slots(bulk);
    readCountAt = at;
    sleepsAt = at + LINE_PAIR;
    slotsAt = at + CONTROL;
    bulkAt = slotsAt + slots * SLOT;
    bulkCounts = new long[slots];
  }

  static int footprint(int bulk) {
    return CONTROL + slots(bulk) * SLOT + bulk;
  }

  /** Memory for rings whose two ends are in this process. */
  static Area allocate(int bytes) {
    return new Area(ByteBuffer.allocateDirect(bytes + LINE_PAIR).alignedSlice(LINE_PAIR));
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
    int slot = slot();
    if (size > 0) {
      data.copyTo(from, memory, size > INLINE ? bulkAddress(start) : slot + Frame.HEADER, size);
    }
    frame.store(words, slot);
    bulkCounts[count & (slots - 1)] = end;
    bulkCount = end;
    storeRelease(slot, ++count);
    return true;
  }

  boolean peek(Frame frame) {
    int slot = slot();
    if (loadAcquire(slot) != count + 1) {
      return false;
    }
    frame.load(words, slot);
    if (frame.size > INLINE) {
      frame.payload = bulkAddress(bulkStart(frame.size));
    }
    return true;
  }

  void consume(Frame frame) {
    if (frame.size > INLINE) {
      bulkCount = bulkStart(frame.size) + padded(frame.size);
    }
    storeRelease(readCountAt, ++count);
  }

  void setReaderSleeps(boolean sleeps) {
    storeRelease(sleepsAt, sleeps ? 1 : 0);
    VarHandle.fullFence();
  }

  /**
   * Returns whether the reader sleeps, and clears the flag, so that it is woken only once. This may
   * clear the flag of the reader's next sleep, but the caller's wake-up then ends that sleep.
   */
  boolean takeWakeup() {
    if (words.getInt(sleepsAt) == 0) {
      return false;
    }
    words.putInt(sleepsAt, 0);
    VarHandle.fullFence();
    return true;
  }

  /** A fence, and not a {@link VarHandle}'s access mode, for the reason that {@link Area} gives. */
  private int loadAcquire(int at) {
    int word = words.getInt(at);
    VarHandle.acquireFence();
    return word;
  }

  private void storeRelease(int at, int word) {
    VarHandle.releaseFence();
    words.putInt(at, word);
  }

  private boolean hasRoom(long bulkEnd) {
    return count - knownRead < slots && bulkEnd - knownBulkRead <= bulk;
  }

  private boolean reloadReadCount() {
    int read = loadAcquire(readCountAt);
    if (read == knownRead) {
      return false;
    }
    knownRead = read;
    knownBulkRead = bulkCounts[(read - 1) & (slots - 1)];
    return true;
  }

  private int slot() {
    return slotsAt + (count & (slots - 1)) * SLOT;
  }

  /**
   * Where the next payload starts. If it would pass the end of the area, it starts at the
   * beginning.
   */
  private long bulkStart(int size) {
    long left = bulk - (bulkCount & (bulk - 1));
    return size <= left ? bulkCount : bulkCount + left;
  }

  private int bulkAddress(long start) {
    return bulkAt + (int) (start & (bulk - 1));
  }

  private static int padded(int size) {
    return (size + LINE_PAIR - 1) & -LINE_PAIR;
  }

  private static int slots(int bulk) {
    return Math.clamp(bulk / (8 * SLOT), 32, 128);
  }
}
