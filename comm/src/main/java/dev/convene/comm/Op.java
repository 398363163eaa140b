package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.memory.Element;
import java.lang.reflect.Array;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How a reduction combines elements. An operation must be associative, and need not be commutative:
 * operands stay in rank order, and their grouping depends on nothing but the number of ranks.
 *
 * <p>The arithmetic operations take every type but {@code boolean}, and the others every type but
 * {@code float} and {@code double}. To a logical one any number but 0 is true; it gives 1 or 0.
 */
public final class Op {
  public static final Op SUM = new Op(BuiltinOp.SUM);
  public static final Op PRODUCT = new Op(BuiltinOp.PRODUCT);
  public static final Op MIN = new Op(BuiltinOp.MIN);
  public static final Op MAX = new Op(BuiltinOp.MAX);
  public static final Op LOGICAL_AND = new Op(BuiltinOp.LOGICAL_AND);
  public static final Op LOGICAL_OR = new Op(BuiltinOp.LOGICAL_OR);
  public static final Op LOGICAL_XOR = new Op(BuiltinOp.LOGICAL_XOR);
  public static final Op BIT_AND = new Op(BuiltinOp.BIT_AND);
  public static final Op BIT_OR = new Op(BuiltinOp.BIT_OR);
  public static final Op BIT_XOR = new Op(BuiltinOp.BIT_XOR);

  /**
   * {@code MPI_MINLOC}. The data holds pairs of a value and an index, both of its element type. Of
   * equal values, the one with the lowest index wins.
   */
  public static final Op MIN_LOCATION = new Op(BuiltinOp.MIN_LOCATION);

  /** {@code MPI_MAXLOC}, on pairs as for {@link #MIN_LOCATION}. */
  public static final Op MAX_LOCATION = new Op(BuiltinOp.MAX_LOCATION);

  private static final int USERS_CODE = 15;

  /** A user's operation. It may run on any thread, and must not communicate. */
  @FunctionalInterface
  public interface Combiner<A> {
    /**
     * Replaces the first {@code count} elements of {@code right} with "left op right". The left
     * operand comes from the lower ranks.
     */
    void combine(A left, A right, int count);
  }

  /** The operation's 4 bits in a {@link CollectiveSignature}. */
  final int code;

  /** The number of elements in one record. */
  final int width;

  private final @Nullable BuiltinOp builtinOp;
  private final @Nullable Element only;
  private final @Nullable Combiner<Object> combiner;

  private Op(BuiltinOp builtinOp) {
    this.builtinOp = builtinOp;
    code = 1 + List.of(BuiltinOp.values()).indexOf(builtinOp);
    width = builtinOp.isLocation() ? 2 : 1;
    only = null;
    combiner = null;
  }

  private Op(Element only, int width, Combiner<Object> combiner) {
    this.only = only;
    this.width = width;
    this.combiner = combiner;
    code = USERS_CODE;
    builtinOp = null;
  }

  /** An operation on doubles, one by one. */
  public static Op ofDoubles(DoubleBinaryOperator operator) {
    return of(
        double[].class,
        1,
        (left, right, count) -> {
          for (int i = 0; i < count; i++) {
            right[i] = operator.applyAsDouble(left[i], right[i]);
          }
        });
  }

  /** An operation on longs, one by one. */
  public static Op ofLongs(LongBinaryOperator operator) {
    return of(
        long[].class,
        1,
        (left, right, count) -> {
          for (int i = 0; i < count; i++) {
            right[i] = operator.applyAsLong(left[i], right[i]);
          }
        });
  }

  /**
   * An operation on records of {@code width} elements, such as a value and its index. The combiner
   * always gets whole records.
   *
   * @param arrayType such as {@code int[].class}
   */
  public static <A> Op of(Class<A> arrayType, int width, Combiner<A> combiner) {
    if (width < 1) {
      throw new IllegalArgumentException("a record must have at least 1 element, not " + width);
    } else if (!arrayType.isArray()) {
      throw new IllegalArgumentException("the type must be that of an array, not " + arrayType);
    }
    return new Op(
        Element.of(arrayType.componentType()),
        width,
        (left, right, count) ->
            combiner.combine(arrayType.cast(left), arrayType.cast(right), count));
  }

  /**
   * Replaces {@code right} with "left op right" in this process, as {@code MPI_Reduce_local} does.
   * Both are primitive arrays of one type and length.
   */
  public void combine(Object left, Object right) {
    Element element = Element.ofArray(right);
    if (element == null
        || left.getClass() != right.getClass()
        || Array.getLength(left) != Array.getLength(right)) {
      throw new IllegalArgumentException(
          "the operands must be primitive arrays of one type and length");
    }
    check(element, Array.getLength(right));
    combine(element, left, right, Array.getLength(right));
  }

  static String nameOf(int code) {
    return code == USERS_CODE
        ? "a user's operation"
        : List.of(BuiltinOp.values()).get(code - 1).name();
  }

  void check(Element element, long count) {
    if (builtinOp == null ? element != only : !builtinOp.accepts(element)) {
      throw new IllegalArgumentException(this + " cannot combine " + element + "s");
    } else if (width > 1 && count % width != 0) {
      throw new IllegalArgumentException(
          element.amount(count) + " are not a whole number of records of " + width);
    }
  }

  void combine(Element element, Object left, Object right, int count) {
    if (builtinOp != null) {
      builtinOp.combine(element, left, right, count);
    } else {
      requireNonNull(combiner).combine(left, right, count);
    }
  }

  @Override
  public String toString() {
    return only == null ? nameOf(code) : "an operation on " + only + "s";
  }
}
