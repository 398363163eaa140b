package dev.convene.comm;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * Applies an {@link Op} to another rank's elements and this rank's, as the frames arrive.
 *
 * <p>Both operands are copied in chunks to small arrays that stay in the L1 cache. One loop then
 * serves every kind of memory, and C2 can vectorize it because both arrays use the same index.
 */
final class Reducer {
  private static final int CHUNK_BYTES = 8 << 10;

  private final Object[][] arraysByElement = new Object[Element.values().length][];
  private final Span left = new Span();
  private final Span right = new Span();
  private Object[] arrays = {};
  private Op op = Op.SUM;
  private Span theirs = left;
  private Span ours = right;

  /**
   * The other rank's bytes in the current chunk. They are combined when the chunk or the message is
   * complete.
   */
  private long pendingBytes;

  private @Nullable Throwable thrown;

  void prepare(Op operation, Element element) {
    op = operation;
    int length = CHUNK_BYTES >> element.shift;
    if (op.width > 1) {
      length = Math.max(op.width, length - length % op.width);
    }
    arrays = arraysByElement[element.code()];
    if (arrays == null || Array.getLength(arrays[0]) < length) {
      arrays =
          new Object[] {
            Array.newInstance(element.type, length), Array.newInstance(element.type, length)
          };
      arraysByElement[element.code()] = arrays;
    }
    left.wrapArray(arrays[0], element, 0, length);
    right.wrapArray(arrays[1], element, 0, length);
  }

  /** Sets whether the other rank's elements are the left operand. */
  Reducer order(boolean theirsFirst) {
    theirs = theirsFirst ? left : right;
    ours = theirsFirst ? right : left;
    return this;
  }

  /** Combines the part of a message that starts at its byte {@code to}. */
  void accept(Span target, long to, MemorySegment source, long at, long bytes) {
    // A sum is commutative and is the most common long reduction, so it skips the chunks.
    if (op == Op.SUM && target.addFrom(to, source, at, bytes)) {
      return;
    }
    int shift = target.element().shift;
    for (long taken = 0; taken < bytes; ) {
      long step = Math.min(bytes - taken, theirs.bytes() - pendingBytes);
      theirs.copyFrom(pendingBytes, source, at + taken, step);
      pendingBytes += step;
      taken += step;
      if (pendingBytes == theirs.bytes() || to + taken == target.bytes()) {
        apply(target, (to + taken - pendingBytes) >> shift, pendingBytes >> shift);
        pendingBytes = 0;
      }
    }
  }

  /** Combines all of the other rank's elements, which are already in memory. */
  void accept(Span target, Span source) {
    if (op == Op.SUM && target.addDoubles(source)) {
      return;
    }
    for (long from = 0; from < target.count(); from += theirs.count()) {
      long count = Math.min(theirs.count(), target.count() - from);
      Span.copy(source, from, theirs, 0, count);
      apply(target, from, count);
    }
  }

  /** What the user's operation threw. It is caught so that it cannot unwind the progress engine. */
  @Nullable Throwable thrown() {
    return thrown;
  }

  private void apply(Span target, long from, long count) {
    Span.copy(target, from, ours, 0, count);
    try {
      op.combine(target.element(), arrays[0], arrays[1], (int) count);
    } catch (RuntimeException | Error e) {
      thrown = e;
    }
    Span.copy(right, 0, target, from, count);
  }
}
