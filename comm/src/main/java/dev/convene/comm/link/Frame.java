package dev.convene.comm.link;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * A frame's header, and where its payload lies. One object is filled again for frame after frame.
 *
 * <p>On a link a frame starts with 4 bytes that are the link's own, and the size of the payload.
 * The four words of the header follow, which leaves 24 bytes of the first cache line for payload.
 * All is in the host's byte order; the handshake refuses a peer that has the other.
 */
public final class Frame {
  static final int HEADER = 40;
  static final int SIZE_AT = 4;

  public long contextId;
  public long tag;
  public long control;
  public long collectiveCount;

  /** The bytes of payload. */
  public int size;

  /** Where a received payload starts in its link's {@link Link#memory()}. */
  public long payload;

  void store(MemorySegment memory, long at) {
    memory.set(JAVA_INT_UNALIGNED, at + SIZE_AT, size);
    memory.set(JAVA_LONG_UNALIGNED, at + 8, contextId);
    memory.set(JAVA_LONG_UNALIGNED, at + 16, tag);
    memory.set(JAVA_LONG_UNALIGNED, at + 24, control);
    memory.set(JAVA_LONG_UNALIGNED, at + 32, collectiveCount);
  }

  void load(MemorySegment memory, long at) {
    size = memory.get(JAVA_INT_UNALIGNED, at + SIZE_AT);
    contextId = memory.get(JAVA_LONG_UNALIGNED, at + 8);
    tag = memory.get(JAVA_LONG_UNALIGNED, at + 16);
    control = memory.get(JAVA_LONG_UNALIGNED, at + 24);
    collectiveCount = memory.get(JAVA_LONG_UNALIGNED, at + 32);
    payload = at + HEADER;
  }
}
