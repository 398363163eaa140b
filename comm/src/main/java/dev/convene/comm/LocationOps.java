package dev.convene.comm;

import java.lang.reflect.Array;

/** MINLOC and MAXLOC, on arrays that hold pairs of a value and its index. */
final class LocationOps {
  private LocationOps() {}

  /**
   * As {@link Op.Combiner#combine}. Of equal values, the lower index wins. NaN wins over any
   * number, as in {@link Math#max} and {@link Math#min}.
   */
  static void combine(boolean max, Object left, Object right, int count) {
    for (int i = 0; i < count; i += 2) {
      int order = compare(max, left, right, i);
      if (order > 0 || (order == 0 && compare(false, left, right, i + 1) > 0)) {
        System.arraycopy(left, i, right, i, 2);
      }
    }
  }

  /** Positive if the left element wins, negative if the right one does, and 0 for a tie. */
  private static int compare(boolean max, Object left, Object right, int i) {
    int sign = max ? 1 : -1;
    if (left instanceof long[] longs) {
      return sign * Integer.signum(Long.compare(longs[i], ((long[]) right)[i]));
    }
    double one = valueAt(left, i);
    double other = valueAt(right, i);
    return one == other ? 0 : Double.compare(sign * one, sign * other);
  }

  /** A double holds every number exactly, except a long. */
  private static double valueAt(Object array, int i) {
    if (array instanceof double[] doubles) {
      return doubles[i];
    } else if (array instanceof int[] ints) {
      return ints[i];
    }
    return Array.getDouble(array, i);
  }
}
