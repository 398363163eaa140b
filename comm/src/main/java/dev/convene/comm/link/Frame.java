package dev.convene.comm.link;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * A frame's header, and the position of its payload. One object is reused for many frames.
 *
 * <pre>
 * | link's own (4) | size (4) | context id (8) | tag (8) | control (8) | count (8) | payload
 * </pre>
 *
 * <p>The header leaves 24 bytes of the first cache line for payload. All fields are in the host's
 * byte order; the handshake refuses a peer with another byte order.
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
