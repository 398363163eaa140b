package mpi;

import dev.convene.comm.Slice;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A buffer, a count and a datatype, turned into data that comm takes. Contiguous items go to comm
 * as they lie. Others are packed into a copy, or received into one and then unpacked.
 */
final class Items implements Incoming {
  private static final int LARGEST_COPY = Integer.MAX_VALUE - 8;
  private static final MemorySegment EMPTY = MemorySegment.ofArray(new byte[0]);

  /** In place of an argument that a rank does not use. */
  static final Items NONE = new Items(null, 0, 0, TypeMap.BYTE);

  final TypeMap map;

  /** The size of the items without their gaps. */
  final long bytes;

  private final @Nullable Object buffer;
  private final long offset;
  private final long count;

  /** What comm receives into in place of the buffer, until {@link #finishReceive}. */
  private @Nullable MemorySegment staged;

  Items(@Nullable Object buffer, int count, Datatype type) {
    this(buffer, 0, MpiError.checkCount(count), type.committedMap());
  }

  /** Items that start {@code offset} bytes into the buffer. */
  Items(@Nullable Object buffer, long offset, long count, TypeMap map) {
    this.buffer = buffer;
    this.offset = offset;
    this.count = count;
    this.map = map;
    bytes = Math.multiplyExact(count, map.size);
  }

  static MemorySegment allocate(long bytes) {
    if (bytes > LARGEST_COPY) {
      throw new MpiError(
          MPI.ERR_COUNT, "this call must copy its data, and " + bytes + " bytes are over 2 GB");
    }
    return MemorySegment.ofArray(new byte[(int) bytes]);
  }

  /** Bytes as elements of a type, as a reduction needs them. */
  static Object typed(MemorySegment bytes, Primitive element) {
    return Slice.of(bytes, element.layout);
  }

  /** This many times as many items: the blocks of all ranks. */
  Items times(int blocks) {
    return new Items(buffer, offset, count * blocks, map);
  }

  /** The block of this index, if this is the first of equal blocks. */
  Items block(int index) {
    return new Items(buffer, offset + index * count * map.extent, count, map);
  }

  /** The data to send, as elements of a type. */
  Object outgoing(Primitive element) {
    Object plain = plain(element);
    return plain != null ? plain : typed(outgoing(), element);
  }

  /** Where to receive elements of a type. {@link #finishReceive} must follow. */
  Object incoming(Primitive element) {
    Object plain = plain(element);
    return plain != null ? plain : typed(incoming(), element);
  }

  /** The data to send, as bytes. */
  MemorySegment outgoing() {
    MemorySegment view = view();
    return view != null ? view : copy();
  }

  /** Where to receive bytes. {@link #finishReceive} must follow. */
  MemorySegment incoming() {
    MemorySegment view = view();
    if (view != null) {
      return view;
    }
    checkWritable();
    staged = allocate(bytes);
    return staged;
  }

  /** As {@link #incoming(Primitive)}, and first filled with other data, to reduce it in place. */
  Object incomingFrom(Items source, Primitive element) {
    // comm refuses to reduce a byte buffer, whose type it cannot know.
    Object plain = buffer instanceof ByteBuffer ? null : plain(element);
    if (plain != null && hasBufferOf(source)) {
      return plain;
    }
    MemorySegment target = incoming();
    if (staged != null || !hasBufferOf(source)) {
      source.pack(target);
    }
    return plain != null && staged == null ? plain : typed(target, element);
  }

  /** Unpacks the first {@code received} bytes, if they did not arrive in place. */
  void finishReceive(long received) {
    if (staged != null) {
      unpack(staged.asSlice(0, received));
      staged = null;
    }
  }

  @Override
  public void finishReceive() {
    finishReceive(bytes);
  }

  /** The packed items, in a new array of this type. */
  Object toArray(Primitive element) {
    int length = Math.toIntExact(bytes >> element.shift);
    Object array = Array.newInstance(element.arrayType.componentType(), length);
    new Items(array, 0, length, new TypeMap(element, 1)).unpack(outgoing());
    return array;
  }

  /** The reverse of {@link #toArray}. */
  void fromArray(Object array, Primitive element) {
    unpack(new Items(array, 0, Array.getLength(array), new TypeMap(element, 1)).outgoing());
  }

  boolean isStaged() {
    return staged != null;
  }

  /** Whether the items lie in this buffer, or in the same array as it does. */
  boolean isIn(@Nullable Object other) {
    return Memory.isShared(buffer, other);
  }

  /** Whether both go to comm as they lie, and have a byte in common. */
  boolean overlaps(Items other) {
    if (!isIn(other.buffer)) {
      return false;
    }
    MemorySegment ours = view();
    MemorySegment theirs = other.view();
    return ours != null && theirs != null && ours.asOverlappingSlice(theirs).isPresent();
  }

  /**
   * The bytes to send, which are a copy if the call also receives into their buffer. MPI forbids an
   * overlap, but programs rely on it, since Open MPI copies every array.
   */
  MemorySegment outgoingBeside(@Nullable Object receiveBuffer) {
    return isIn(receiveBuffer) ? copy() : outgoing();
  }

  /** Fails now what an unpack would fail only after the message was taken. */
  void checkWritable() {
    if (bytes > 0) {
      memory();
      if (buffer instanceof Buffer view && view.isReadOnly()) {
        throw new MpiError(MPI.ERR_BUFFER, "cannot receive into a read-only buffer");
      }
    }
  }

  /** The packed items, in new memory. */
  MemorySegment copy() {
    MemorySegment copy = allocate(bytes);
    pack(copy);
    return copy;
  }

  void pack(MemorySegment target) {
    if (bytes > 0) {
      map.walk(offset, count, new Copier(memory(), target.asSlice(0, bytes), true));
    }
  }

  /** Fills the items from the start, until the source ends. */
  void unpack(MemorySegment source) {
    if (bytes > 0) {
      map.walk(offset, count, new Copier(memory(), source, false));
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean hasBufferOf(Items other) {
    return buffer == other.buffer;
  }

  /** The items where they lie, or null if they are no single run of a segment. */
  private @Nullable MemorySegment view() {
    if (bytes == 0) {
      return EMPTY;
    } else if (!isOneRun()) {
      return null;
    }
    Memory memory = memory();
    return memory.segment().asSlice(memory.origin() + start(), bytes);
  }

  boolean isOneRun() {
    return map.isContiguous(count) && !(buffer instanceof boolean[]);
  }

  /** Where the first item's data begins in the buffer. */
  long start() {
    return offset + map.trueLowerBound;
  }

  private Memory memory() {
    long last = (count - 1) * map.extent;
    return Memory.of(
        buffer, start() + Math.min(0, last), start() + map.trueExtent + Math.max(0, last));
  }

  /** The usual case, which needs no segment: the first elements of an array, or a whole buffer. */
  private @Nullable Object plain(Primitive element) {
    if (buffer == null || start() != 0 || !map.isContiguous(count)) {
      return null;
    }
    long elements = bytes >> element.shift;
    if (buffer.getClass() == element.arrayType) {
      int length = Array.getLength(buffer);
      return elements == length
          ? buffer
          : elements < length ? Slice.of(buffer, 0, (int) elements) : null;
    }
    return buffer instanceof Buffer view
            && view.position() == 0
            && view.limit() == elements
            && element.isElementOf(view)
        ? view
        : null;
  }

  /** Copies runs to or from packed memory, until that ends. */
  private static final class Copier implements TypeMap.RunVisitor {
    private final Memory memory;
    private final MemorySegment packed;
    private final boolean packs;
    private long position;

    Copier(Memory memory, MemorySegment packed, boolean packs) {
      this.memory = memory;
      this.packed = packed;
      this.packs = packs;
    }

    @Override
    public boolean visit(long offset, long bytes) {
      long length = Math.min(bytes, packed.byteSize() - position);
      if (packs) {
        memory.read(offset, packed, position, length);
      } else {
        memory.write(offset, packed, position, length);
      }
      position += length;
      return position < packed.byteSize();
    }
  }
}
