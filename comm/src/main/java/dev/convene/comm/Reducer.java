package dev.convene.comm;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * Combines another rank's elements with this rank's, straight from a link as they arrive.
 *
 * <p>Both operands pass through small arrays that stay in the first-level cache. That lets one loop
 * serve every kind of memory, and with both at the same index the compiler can vectorize it.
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

  /** Their bytes on the bench, which wait for the rest of it or of the message. */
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

  /** Says whether their elements are the left operand. */
  Reducer order(boolean theirsFirst) {
    theirs = theirsFirst ? left : right;
    ours = theirsFirst ? right : left;
    return this;
  }

  /** Takes the part of a message that starts at its byte {@code to}. */
  void accept(Span target, long to, MemorySegment source, long at, long bytes) {
    // A sum is the same in either order, and is the long reduction that programs wait for.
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

  /** Takes all of their elements from memory. */
  void accept(Span target, Span source) {
    for (long from = 0; from < target.count(); from += theirs.count()) {
      long count = Math.min(theirs.count(), target.count() - from);
      Span.copy(source, from, theirs, 0, count);
      apply(target, from, count);
    }
  }

  /** What the user's operation threw, which must not unwind the engine. */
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
