package dev.convene.comm.link;

import java.nio.ByteBuffer;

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
  public int payload;

  void store(ByteBuffer memory, int at) {
    memory.putInt(at + SIZE_AT, size);
    memory.putLong(at + 8, contextId);
    memory.putLong(at + 16, tag);
    memory.putLong(at + 24, control);
    memory.putLong(at + 32, collectiveCount);
  }

  void load(ByteBuffer memory, int at) {
    size = memory.getInt(at + SIZE_AT);
    contextId = memory.getLong(at + 8);
    tag = memory.getLong(at + 16);
    control = memory.getLong(at + 24);
    collectiveCount = memory.getLong(at + 32);
    payload = at + HEADER;
  }
}
