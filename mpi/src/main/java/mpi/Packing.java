package mpi;

import java.lang.foreign.MemorySegment;

/** {@code MPI_Pack} and {@code MPI_Unpack}. Packed data is the items' bytes, with no header. */
final class Packing {
  private Packing() {}

  static int pack(Items data, byte[] packed, int position) {
    data.pack(range(data, packed, position));
    return position + (int) data.bytes;
  }

  static int unpack(byte[] packed, int position, Items data) {
    data.unpack(range(data, packed, position));
    return position + (int) data.bytes;
  }

  static int size(int count, Datatype type) {
    return Status.orUndefined(Math.multiplyExact(type.map().size, MpiError.checkCount(count)));
  }

  private static MemorySegment range(Items data, byte[] packed, int position) {
    if (position < 0 || position + data.bytes > packed.length) {
      throw new MpiError(
          position < 0 ? MPI.ERR_ARG : MPI.ERR_TRUNCATE,
          "%d bytes at position %d do not fit in an array of %d"
              .formatted(data.bytes, position, packed.length));
    }
    return MemorySegment.ofArray(packed).asSlice(position, data.bytes);
  }
}
