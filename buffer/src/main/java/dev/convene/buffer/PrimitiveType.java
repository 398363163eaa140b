package dev.convene.buffer;

import java.lang.reflect.Array;
import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * A built-in type whose values are Java primitives, so that arrays of them can be packed and
 * unpacked without boxing.
 *
 * @param <T> the class of one value, such as {@code Integer}
 * @param <A> the class of an array, such as {@code int[]}
 */
public abstract sealed class PrimitiveType<T, A> extends Type<T> permits IntegerType, FloatType {
  PrimitiveType(int id, String name) {
    super(id, name, false);
  }

  final int length(A values) {
    return Array.getLength(values);
  }

  abstract T get(A values, int index);

  abstract void writeArray(FieldWriter out, A values, int from, int to);

  /** Reads into {@code target}. If that is null, it allocates an array after checking the count. */
  abstract A readArray(FieldReader in, int count, @Nullable A target, int offset);

  @Override
  final List<T> readAll(FieldReader in, int count) {
    return new BoxingList(readArray(in, count, null, 0));
  }

  /** Boxes a value only when it is asked for, so a list takes no more room than its array. */
  private final class BoxingList extends AbstractList<T> implements RandomAccess {
    private final A values;

    BoxingList(A values) {
      this.values = values;
    }

    @Override
    public T get(int index) {
      return PrimitiveType.this.get(values, index);
    }

    @Override
    public int size() {
      return length(values);
    }
  }
}
