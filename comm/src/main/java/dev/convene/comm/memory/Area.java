package dev.convene.comm.memory;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Native memory that holds frames, with two views of the same bytes.
 *
 * <p>Headers and short payloads go through the buffer. An access to a segment runs through dozens
 * of the JDK's methods, which make a young JVM slow until it has compiled them all. Long payloads,
 * and those in the program's segments, go through the segment.
 */
public final class Area {
  /** In the host's byte order. Only its methods with an index are used. */
  public final ByteBuffer buffer;

  public final MemorySegment segment;

  /** The whole capacity of a direct buffer. */
  public Area(ByteBuffer memory) {
    buffer = memory.duplicate().clear().order(ByteOrder.nativeOrder());
    segment = MemorySegment.ofBuffer(buffer);
  }
}
