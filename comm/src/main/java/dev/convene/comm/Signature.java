package dev.convene.comm;

import dev.convene.comm.memory.Element;

/**
 * The label of a collective's messages, in which all ranks must agree: from the top, 24 bits that
 * count the communicator's collectives, 5 for the call, 4 for the op, 3 for the element and 28 for
 * the root. A call in which all ranks give the same counts has their digest in place of a root.
 */
final class Signature {
  /** As the root, or as the total, of a call that has none. */
  static final int NONE = -1;

  private static final int NO_ROOT = (1 << 28) - 1;

  private Signature() {}

  static long of(int turn, Operation operation, int op, Element element, int root) {
    return (long) turn << 40
        | (long) operation.code() << 35
        | (long) op << 31
        | (long) element.code() << 28
        | (root & NO_ROOT);
  }

  static int turn(long signature) {
    return (int) (signature >>> 40);
  }

  /** Whether one is of a later call than the other, though the count may have wrapped round. */
  static boolean isLater(long one, long other) {
    return (turn(one) - turn(other)) << 8 > 0;
  }

  static String describe(long signature, long total) {
    Element element = Element.ofCode((int) (signature >>> 28) & 7);
    int op = (int) (signature >>> 31) & 15;
    int root = (int) signature & NO_ROOT;
    boolean hasData = total != NONE || element != Element.BYTE;
    Operation operation = Operation.ofCode((int) (signature >>> 35) & 31);
    boolean counted = operation == Operation.ALL_GATHER_V || operation == Operation.REDUCE_SCATTER;
    return operation.method()
        + (hasData ? " of " + (total == NONE ? element + "s" : element.amount(total)) : "")
        + (op == 0 ? "" : " by " + Op.nameOf(op))
        + (root == NO_ROOT ? "" : (counted ? " with counts that hash to " : " with root ") + root);
  }
}
