package mpi;

import java.util.List;
import java.util.function.IntFunction;

/**
 * Where the bytes of a datatype lie. It is a tree, so its own size does not grow with the counts. A
 * leaf is one basic element. Any other node has blocks, and a block is some items of a child.
 */
final class TypeMap {
  /** Takes the contiguous pieces of some items, in the order of the type map. */
  interface RunVisitor {
    /** Returns false to end the walk. */
    boolean visit(long offset, long bytes);
  }

  record Block(long displacement, int count, TypeMap type) {}

  static final TypeMap BYTE = new TypeMap(Primitive.BYTE, 1);

  /** The bytes of data in one item. */
  final long size;

  /** The basic elements in one item. */
  final long elements;

  final long lowerBound;
  final long extent;
  final long trueLowerBound;
  final long trueExtent;

  /** The type of all of the elements, or BYTE if they differ. */
  final Primitive primitive;

  private final int alignment;

  /** Whether the bounds come from a resized type, and so take no padding. */
  private final boolean resized;

  /** Whether the data of one item is a single run. */
  private final boolean dense;

  private final int blockCount;
  private final IntFunction<Block> blocks;

  /** A basic element of this many primitives. A complex number has two. */
  TypeMap(Primitive primitive, int parts) {
    this.primitive = primitive;
    size = extent = trueExtent = (long) primitive.size * parts;
    lowerBound = trueLowerBound = 0;
    elements = 1;
    alignment = primitive.size;
    resized = false;
    dense = true;
    blockCount = 0;
    blocks = List.<Block>of()::get;
  }

  /** The same data between other bounds. */
  TypeMap(TypeMap old, long lowerBound, long extent) {
    this.lowerBound = lowerBound;
    this.extent = extent;
    resized = true;
    primitive = old.primitive;
    size = old.size;
    elements = old.elements;
    trueLowerBound = old.trueLowerBound;
    trueExtent = old.trueExtent;
    alignment = old.alignment;
    dense = old.dense;
    blockCount = old.blockCount;
    blocks = old.blocks;
  }

  TypeMap(int blockCount, IntFunction<Block> blocks) {
    this.blockCount = MpiError.checkCount(blockCount);
    this.blocks = blocks;
    Range data = new Range();
    Range natural = new Range();
    Range marked = new Range();
    long bytes = 0;
    long basics = 0;
    int widest = 1;
    boolean oneRun = true;
    Primitive common = null;
    for (int i = 0; i < blockCount; i++) {
      Block block = blocks.apply(i);
      TypeMap type = block.type();
      if (MpiError.checkCount(block.count()) > 0 && (type.resized || type.size > 0)) {
        (type.resized ? marked : natural).add(block, type.lowerBound, type.extent);
      }
      if (block.count() > 0 && type.size > 0) {
        oneRun &=
            type.isContiguous(block.count())
                && (bytes == 0 || block.displacement() + type.trueLowerBound == data.high);
        data.add(block, type.trueLowerBound, type.trueExtent);
        bytes = Math.addExact(bytes, Math.multiplyExact(type.size, block.count()));
        basics += type.elements * block.count();
        widest = Math.max(widest, type.alignment);
        common = common == null || common == type.primitive ? type.primitive : Primitive.BYTE;
      }
    }
    size = bytes;
    elements = basics;
    alignment = widest;
    dense = oneRun;
    primitive = common == null ? Primitive.BYTE : common;
    trueLowerBound = data.low;
    trueExtent = data.high - data.low;
    resized = !marked.empty;
    lowerBound = resized ? marked.low : natural.low;
    extent =
        resized
            ? marked.high - marked.low
            : Math.ceilDiv(natural.high - natural.low, widest) * widest;
  }

  /** Whether this many items are a single run, which starts at the true lower bound. */
  boolean isContiguous(long count) {
    return dense && (count <= 1 || extent == size);
  }

  /** Visits the runs of {@code count} items. Returns false if the visitor ended the walk. */
  boolean walk(long origin, long count, RunVisitor visitor) {
    if (count == 0 || size == 0) {
      return true;
    } else if (isContiguous(count)) {
      return visitor.visit(origin + trueLowerBound, count * size);
    }
    for (long item = 0; item < count; item++) {
      long start = origin + item * extent;
      if (dense) {
        if (!visitor.visit(start + trueLowerBound, size)) {
          return false;
        }
        continue;
      }
      for (int i = 0; i < blockCount; i++) {
        Block block = blocks.apply(i);
        if (!block.type().walk(start + block.displacement(), block.count(), visitor)) {
          return false;
        }
      }
    }
    return true;
  }

  /** The basic elements in this many bytes of data, or -1 if the bytes end inside one. */
  long elementsIn(long bytes) {
    if (size == 0) {
      return 0;
    }
    long found = bytes / size * elements;
    long left = bytes % size;
    for (int i = 0; i < blockCount && left > 0; i++) {
      Block block = blocks.apply(i);
      long taken = Math.min(left, block.type().size * block.count());
      long inBlock = block.type().elementsIn(taken);
      if (inBlock < 0) {
        return -1;
      }
      found += inBlock;
      left -= taken;
    }
    return left == 0 ? found : -1;
  }

  /** The bytes of data in the first {@code count} basic elements. */
  long bytesOf(long count) {
    if (elements == 0) {
      return 0;
    }
    long bytes = count / elements * size;
    long left = count % elements;
    for (int i = 0; left > 0; i++) {
      Block block = blocks.apply(i);
      long taken = Math.min(left, block.type().elements * block.count());
      bytes += block.type().bytesOf(taken);
      left -= taken;
    }
    return bytes;
  }

  /** The least range that holds some blocks. */
  private static final class Range {
    long low;
    long high;
    boolean empty = true;

    void add(Block block, long start, long length) {
      long last = Math.multiplyExact(block.type().extent, block.count() - 1);
      long from = block.displacement() + start + Math.min(0, last);
      long to = block.displacement() + start + length + Math.max(0, last);
      low = empty ? from : Math.min(low, from);
      high = empty ? to : Math.max(high, to);
      empty = false;
    }
  }
}
