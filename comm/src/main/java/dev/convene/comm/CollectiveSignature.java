package dev.convene.comm;

import dev.convene.comm.memory.Element;

/**
 * The tag of a collective's messages, on which all ranks must agree. From the top, it has 24 bits
 * for the collective's sequence number on its communicator, 5 for the call, 4 for the op, 3 for the
 * element type and 28 for the root. A call in which all ranks pass the same array of counts has the
 * hash of the counts in place of a root.
 */
final class CollectiveSignature {
  /** The root or the count of a call that has none. */
  static final int NONE = -1;

  private static final int NO_ROOT = (1 << 28) - 1;

  private CollectiveSignature() {}

  static long of(int sequence, ApiCall call, int op, Element element, int root) {
    return (long) sequence << 40
        | (long) call.code() << 35
        | (long) op << 31
        | (long) element.code() << 28
        | (root & NO_ROOT);
  }

  static int sequence(long signature) {
    return (int) (signature >>> 40);
  }

  /**
   * Whether {@code one} is of a later call than {@code other}. Sequence numbers may wrap around.
   */
  static boolean isLater(long one, long other) {
    return (sequence(one) - sequence(other)) << 8 > 0;
  }

  static String describe(long signature, long count) {
    Element element = Element.ofCode((int) (signature >>> 28) & 7);
    int op = (int) (signature >>> 31) & 15;
    int root = (int) signature & NO_ROOT;
    boolean hasData = count != NONE || element != Element.BYTE;
    ApiCall call = ApiCall.ofCode((int) (signature >>> 35) & 31);
    boolean counted = call == ApiCall.ALL_GATHER_V || call == ApiCall.REDUCE_SCATTER;
    return call.method()
        + (hasData ? " of " + (count == NONE ? element + "s" : element.amount(count)) : "")
        + (op == 0 ? "" : " by " + Op.nameOf(op))
        + (root == NO_ROOT ? "" : (counted ? " with counts that hash to " : " with root ") + root);
  }
}
