package mpi;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** An operation on a datatype, as comm's operation on packed elements of a primitive type. */
record Reduction(dev.convene.comm.Op op, Primitive element) {
  /** For a rank that takes no part. */
  static final Reduction UNUSED = new Reduction(dev.convene.comm.Op.SUM, Primitive.BYTE);

  /** Combines packed items in the native byte order. */
  interface ItemCombiner {
    void combine(ByteBuffer left, ByteBuffer right, int items);
  }

  static Reduction ofItems(TypeMap map, ItemCombiner combiner) {
    int width = Math.max(1, Math.toIntExact(map.size));
    return new Reduction(
        dev.convene.comm.Op.of(
            byte[].class,
            width,
            (left, right, bytes) ->
                combiner.combine(wrap(left, bytes), wrap(right, bytes), bytes / width)),
        Primitive.BYTE);
  }

  /** The function sees the items as they lie in the program's buffers, gaps included. */
  static Reduction of(UserFunction function, Datatype type) {
    TypeMap map = type.committedMap();
    if (map.trueLowerBound < 0 || map.extent < 0) {
      throw new MpiError(
          MPI.ERR_TYPE, "a user's function cannot reach data at a negative displacement");
    }
    return ofItems(
        map,
        (left, right, items) -> {
          if (map.trueLowerBound == 0 && map.isContiguous(2)) {
            call(function, left, right, items, type);
            return;
          }
          ByteBuffer result = unpack(right, items, map);
          call(function, unpack(left, items, map), result, items, type);
          new Items(result, 0, items, map).pack(MemorySegment.ofBuffer(right));
        });
  }

  /** {@code MPI_Reduce_local}. */
  void apply(Items in, Items inOut) {
    Object result = inOut.toArray(element);
    op.combine(in.toArray(element), result);
    inOut.fromArray(result, element);
  }

  private static ByteBuffer unpack(ByteBuffer packed, int items, TypeMap map) {
    long last = Math.max(map.extent, map.trueLowerBound + map.trueExtent);
    int bytes = Math.toIntExact((items - 1) * map.extent + last);
    ByteBuffer spread = wrap(new byte[bytes], bytes);
    new Items(spread, 0, items, map).unpack(MemorySegment.ofBuffer(packed));
    return spread;
  }

  private static void call(
      UserFunction function, ByteBuffer in, ByteBuffer inOut, int items, Datatype type) {
    try {
      function.call(in, inOut, items, type);
    } catch (MPIException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private static ByteBuffer wrap(byte[] array, int length) {
    return ByteBuffer.wrap(array, 0, length).slice().order(ByteOrder.nativeOrder());
  }
}
