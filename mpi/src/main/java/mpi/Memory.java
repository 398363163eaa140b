package mpi;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of an array or a buffer that the program passed. A buffer starts at its index 0,
 * whatever its position and limit.
 *
 * @param segment all the memory that a datatype may reach
 * @param origin where in the segment the array or buffer starts
 * @param booleans in place of the segment, since no segment can wrap a boolean array
 */
@SuppressWarnings("ArrayRecordComponent")
record Memory(MemorySegment segment, long origin, boolean @Nullable [] booleans) {
  /** The memory of a buffer, which must hold the bytes from {@code low} to {@code high}. */
  static Memory of(@Nullable Object buffer, long low, long high) {
    Memory memory;
    if (buffer instanceof boolean[] booleans) {
      memory = new Memory(MemorySegment.NULL, 0, booleans);
    } else if (buffer instanceof Buffer view) {
      memory = ofBuffer(view, low < 0);
    } else {
      memory = new Memory(ofArray(buffer), 0, null);
    }
    long size = memory.booleans == null ? memory.segment.byteSize() : memory.booleans.length;
    if (memory.origin + low < 0 || memory.origin + high > size) {
      throw new MpiError(
          MPI.ERR_BUFFER,
          "the count and the datatype need bytes %d to %d of a buffer that has %d"
              .formatted(low, high, size - memory.origin));
    }
    return memory;
  }

  /** Whether two buffers are one, or lie in one array, as its slices do. */
  @SuppressWarnings("ReferenceEquality")
  static boolean isShared(@Nullable Object one, @Nullable Object other) {
    return arrayOrSelf(one) == arrayOrSelf(other);
  }

  private static @Nullable Object arrayOrSelf(@Nullable Object buffer) {
    return buffer instanceof Buffer view && view.hasArray() ? view.array() : buffer;
  }

  @SuppressWarnings("IfChainToSwitch")
  private static MemorySegment ofArray(@Nullable Object array) {
    // A pattern switch would be linked at run time, which the first message would wait for.
    if (array instanceof byte[] values) {
      return MemorySegment.ofArray(values);
    } else if (array instanceof int[] values) {
      return MemorySegment.ofArray(values);
    } else if (array instanceof double[] values) {
      return MemorySegment.ofArray(values);
    } else if (array instanceof long[] values) {
      return MemorySegment.ofArray(values);
    } else if (array instanceof float[] values) {
      return MemorySegment.ofArray(values);
    } else if (array instanceof char[] values) {
      return MemorySegment.ofArray(values);
    } else if (array instanceof short[] values) {
      return MemorySegment.ofArray(values);
    }
    throw new MpiError(
        MPI.ERR_BUFFER,
        "a buffer must be a one-dimensional primitive array or a java.nio buffer, not "
            + (array == null ? "null" : array.getClass().getTypeName()));
  }

  void read(long offset, MemorySegment target, long at, long bytes) {
    if (booleans == null) {
      MemorySegment.copy(segment, origin + offset, target, at, bytes);
      return;
    }
    for (int i = 0; i < bytes; i++) {
      target.set(ValueLayout.JAVA_BOOLEAN, at + i, booleans[(int) offset + i]);
    }
  }

  void write(long offset, MemorySegment source, long at, long bytes) {
    if (booleans == null) {
      MemorySegment.copy(source, at, segment, origin + offset, bytes);
      return;
    }
    for (int i = 0; i < bytes; i++) {
      booleans[(int) offset + i] = source.get(ValueLayout.JAVA_BYTE, at + i) != 0;
    }
  }

  private static Memory ofBuffer(Buffer buffer, boolean reachesBack) {
    MemorySegment own = MemorySegment.ofBuffer(buffer.duplicate().clear());
    MemorySegment whole =
        buffer.hasArray()
            ? ofArray(buffer.array())
            : reachesBack && buffer.isDirect() ? DirectBuffers.around(own) : own;
    // A datatype may reach before a slice, but not past its end.
    long origin = own.address() - whole.address();
    return new Memory(whole.asSlice(0, origin + own.byteSize()), origin, null);
  }
}
