package dev.convene.comm;

import dev.convene.comm.memory.Element;

/** The built-in reduction operations. The common ones have plain loops, which C2 vectorizes. */
enum BuiltinOp {
  SUM,
  PRODUCT,
  MIN,
  MAX,
  LOGICAL_AND,
  LOGICAL_OR,
  LOGICAL_XOR,
  BIT_AND,
  BIT_OR,
  BIT_XOR,
  MIN_LOCATION,
  MAX_LOCATION;

  /** Whether it combines pairs of a value and an index. */
  boolean isLocation() {
    return this == MIN_LOCATION || this == MAX_LOCATION;
  }

  boolean accepts(Element element) {
    return switch (this) {
      case SUM, PRODUCT, MIN, MAX, MIN_LOCATION, MAX_LOCATION -> element != Element.BOOLEAN;
      default -> element != Element.DOUBLE && element != Element.FLOAT;
    };
  }

  /** As {@link Op.Combiner#combine}, for arrays of this element. */
  void combine(Element element, Object left, Object right, int count) {
    if (isLocation()) {
      LocationOps.combine(this == MAX_LOCATION, left, right, count);
      return;
    }
    switch (element) {
      case DOUBLE -> combine((double[]) left, (double[]) right, count);
      case FLOAT -> combine((float[]) left, (float[]) right, count);
      case LONG -> combine((long[]) left, (long[]) right, count);
      case INT -> combine((int[]) left, (int[]) right, count);
      case SHORT -> combine((short[]) left, (short[]) right, count);
      case CHAR -> combine((char[]) left, (char[]) right, count);
      case BYTE -> combine((byte[]) left, (byte[]) right, count);
      case BOOLEAN -> combine((boolean[]) left, (boolean[]) right, count);
    }
  }

  private void combine(double[] left, double[] right, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          right[i] = left[i] + right[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          right[i] = left[i] * right[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.min(left[i], right[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.max(left[i], right[i]);
        }
      }
      default -> throw new IllegalStateException(this + " of doubles");
    }
  }

  private void combine(float[] left, float[] right, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          right[i] = left[i] + right[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          right[i] = left[i] * right[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.min(left[i], right[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.max(left[i], right[i]);
        }
      }
      default -> throw new IllegalStateException(this + " of floats");
    }
  }

  private void combine(long[] left, long[] right, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          right[i] = left[i] + right[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.min(left[i], right[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.max(left[i], right[i]);
        }
      }
      default -> {
        for (int i = 0; i < count; i++) {
          right[i] = apply(left[i], right[i]);
        }
      }
    }
  }

  private void combine(int[] left, int[] right, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          right[i] = left[i] + right[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.min(left[i], right[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          right[i] = Math.max(left[i], right[i]);
        }
      }
      default -> {
        for (int i = 0; i < count; i++) {
          right[i] = (int) apply(left[i], right[i]);
        }
      }
    }
  }

  private void combine(short[] left, short[] right, int count) {
    for (int i = 0; i < count; i++) {
      right[i] = (short) apply(left[i], right[i]);
    }
  }

  private void combine(char[] left, char[] right, int count) {
    for (int i = 0; i < count; i++) {
      right[i] = (char) apply(left[i], right[i]);
    }
  }

  private void combine(byte[] left, byte[] right, int count) {
    for (int i = 0; i < count; i++) {
      right[i] = (byte) apply(left[i], right[i]);
    }
  }

  private void combine(boolean[] left, boolean[] right, int count) {
    for (int i = 0; i < count; i++) {
      right[i] = apply(left[i] ? 1 : 0, right[i] ? 1 : 0) != 0;
    }
  }

  private long apply(long left, long right) {
    return switch (this) {
      case SUM -> left + right;
      case PRODUCT -> left * right;
      case MIN -> Math.min(left, right);
      case MAX -> Math.max(left, right);
      case LOGICAL_AND -> left != 0 && right != 0 ? 1 : 0;
      case LOGICAL_OR -> left != 0 || right != 0 ? 1 : 0;
      case LOGICAL_XOR -> (left != 0) != (right != 0) ? 1 : 0;
      case BIT_AND -> left & right;
      case BIT_OR -> left | right;
      case BIT_XOR -> left ^ right;
      case MIN_LOCATION, MAX_LOCATION -> throw new IllegalStateException(this + " of one element");
    };
  }
}
