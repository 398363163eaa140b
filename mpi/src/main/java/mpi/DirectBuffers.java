package mpi;

import java.lang.foreign.MemorySegment;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.TreeMap;

/**
 * Allocates the program's direct buffers, and finds the one that a slice was cut from. A datatype
 * with a negative displacement reaches before the start of a slice, and the JDK gives no way back.
 */
final class DirectBuffers {
  private static final class Allocation extends WeakReference<ByteBuffer> {
    final long address;

    Allocation(ByteBuffer buffer) {
      super(buffer, COLLECTED);
      address = MemorySegment.ofBuffer(buffer).address();
    }
  }

  private static final ReferenceQueue<ByteBuffer> COLLECTED = new ReferenceQueue<>();
  private static final TreeMap<Long, Allocation> BY_ADDRESS = new TreeMap<>();

  private DirectBuffers() {}

  static ByteBuffer allocate(int count, Primitive element) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(Math.multiplyExact(count, element.size));
    Allocation allocation = new Allocation(buffer);
    synchronized (BY_ADDRESS) {
      while (COLLECTED.poll() instanceof Allocation gone) {
        BY_ADDRESS.remove(gone.address, gone);
      }
      BY_ADDRESS.put(allocation.address, allocation);
    }
    return buffer.order(ByteOrder.nativeOrder());
  }

  /** The whole allocation around a part. The part itself, if it was not allocated here. */
  static MemorySegment around(MemorySegment part) {
    synchronized (BY_ADDRESS) {
      for (Allocation allocation : BY_ADDRESS.headMap(part.address(), true).reversed().values()) {
        ByteBuffer buffer = allocation.get();
        if (buffer != null) {
          if (allocation.address + buffer.capacity() < part.address() + part.byteSize()) {
            break;
          }
          MemorySegment whole = MemorySegment.ofBuffer(buffer.duplicate().clear());
          return part.isReadOnly() ? whole.asReadOnly() : whole;
        }
      }
      return part;
    }
  }
}
