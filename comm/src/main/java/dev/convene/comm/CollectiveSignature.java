package dev.convene.comm;

import dev.convene.comm.memory.Element;

/**
 * The tag of a collective's messages, on which all ranks must agree. From the top, it has 24 bits
 * for the collective's sequence number on its communicator, 7 for the call, 4 for the op, 3 for the
 * element type and 26 for the root. A call in which all ranks pass the same array of counts has the
 * {@link #digest} of the counts in place of a root.
 */
final class CollectiveSignature {
  /** The root or the count of a call that has none. */
  static final int NONE = -1;

  /**
   * Added to a root on the second side of an inter-communicator. Without it, two sides that each
   * wait for the other's rank 0 would seem to agree.
   */
  static final int SECOND_SIDE = 1 << 25;

  private static final int NO_ROOT = (1 << 26) - 1;

  private CollectiveSignature() {}

  static long of(int sequence, ApiCall call, int op, Element element, int root) {
    return (long) sequence << 40
        | (long) call.code() << 33
        | (long) op << 29
        | (long) element.code() << 26
        | (root & NO_ROOT);
  }

  /** Adds a number to a hash that starts as 0. The result can stand in place of a root. */
  static int digest(int hash, long next) {
    long mixed = (((long) hash << 32) ^ next ^ 1) * 0x9e3779b97f4a7c15L;
    return (int) (mixed >>> 39);
  }

  static int sequence(long signature) {
    return (int) (signature >>> 40);
  }

  /**
   * Whether a receive of one call takes a message of the other. Non-blocking calls overlap, so they
   * go by their numbers. A blocking call takes the next message of any blocking call, and so
   * detects one that an earlier call should have taken.
   */
  static boolean mayMatch(long one, long other) {
    return sequence(one) == sequence(other)
        || !(call(one).isNonBlockingCollective() || call(other).isNonBlockingCollective());
  }

  /**
   * Whether {@code one} is of a later call than {@code other}. Sequence numbers may wrap around.
   */
  static boolean isLater(long one, long other) {
    return (sequence(one) - sequence(other)) << 8 > 0;
  }

  static boolean differOnlyInRootSide(long one, long other) {
    return (one ^ other) == SECOND_SIDE;
  }

  static String describe(long signature, long count) {
    Element element = Element.ofCode((int) (signature >>> 26) & 7);
    int op = (int) (signature >>> 29) & 15;
    int root = (int) signature & NO_ROOT;
    boolean hasData = count != NONE || element != Element.BYTE;
    String rootIs =
        switch (call(signature).blocking()) {
          case ALL_GATHER_V, REDUCE_SCATTER -> " with counts that hash to ";
          case CARTESIAN, SUB_GRID -> " with arguments that hash to ";
          default -> " with root ";
        };
    return call(signature).method()
        + (hasData ? " of " + (count == NONE ? element + "s" : element.amount(count)) : "")
        + (op == 0 ? "" : " by " + Op.nameOf(op))
        + (root == NO_ROOT ? "" : rootIs + (root & ~SECOND_SIDE));
  }

  private static ApiCall call(long signature) {
    return ApiCall.ofCode((int) (signature >>> 33) & 127);
  }
}
