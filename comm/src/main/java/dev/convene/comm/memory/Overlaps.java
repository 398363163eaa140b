package dev.convene.comm.memory;

/** Finds whether two spans share a byte, and allocates nothing. */
final class Overlaps {
  private Overlaps() {}

  @SuppressWarnings("ReferenceEquality")
  static boolean between(Span one, Span other) {
    long ahead = 0;
    if (one.array != other.array || one.bytes == 0 || other.bytes == 0) {
      return false;
    } else if (one.array == null && one.segment.isNative() && other.segment.isNative()) {
      ahead = other.segment.address() - one.segment.address();
    } else if (one.array == null && !one.segment.equals(other.segment)) {
      return false;
    }
    return !interleave(one, other, ahead) && shareByte(one, other, ahead);
  }

  /**
   * Whether the spans have one stride, and each one's blocks lie in the other's gaps. Two columns
   * of a grid do, and this saves a walk over their blocks.
   */
  private static boolean interleave(Span one, Span other, long ahead) {
    if (one.layout instanceof Layout.Strided ours
        && other.layout instanceof Layout.Strided theirs
        && one.element == other.element
        && ours.stride == theirs.stride
        && ours.stride > 0) {
      int shift = one.element.shift;
      long stride = ours.stride << shift;
      long gap = Math.floorMod(ahead + ((theirs.first - ours.first) << shift), stride);
      return gap >= ours.blockLength << shift && gap + (theirs.blockLength << shift) <= stride;
    }
    return false;
  }

  /** Walks both spans' blocks upwards. The other span's memory starts {@code ahead} bytes later. */
  private static boolean shareByte(Span one, Span other, long ahead) {
    for (long ours = 0, theirs = 0; ours < blocks(one) && theirs < blocks(other); ) {
      if (end(one, ours) <= ahead + start(other, theirs)) {
        ours++;
      } else if (ahead + end(other, theirs) <= start(one, ours)) {
        theirs++;
      } else {
        return true;
      }
    }
    return false;
  }

  private static long blocks(Span span) {
    return span.layout == null ? 1 : span.layout.blocks;
  }

  /** The first byte of the block that has this many blocks at lower positions. */
  private static long start(Span span, long index) {
    Layout layout = span.layout;
    return layout == null
        ? span.offset
        : layout.start(layout.ascending(index)) << span.element.shift;
  }

  private static long end(Span span, long index) {
    Layout layout = span.layout;
    return start(span, index)
        + (layout == null
            ? span.bytes
            : layout.length(layout.ascending(index)) << span.element.shift);
  }
}
