package dev.convene.buffer;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A type of the format, tied to the Java type of its values so that the compiler checks each pack
 * and unpack. {@link Types} has the built-in ones; {@link #structured} and {@link #unstructured}
 * make your own. A type equals only itself, so keep it in a constant.
 *
 * @param <T> the Java type of a value
 */
public abstract sealed class Type<T extends @Nullable Object> implements Comparator<T>
    permits PrimitiveType, StringType, ProcessNameType, KeyedValueType, CodecType {
  static final int FIRST_USER_ID = 100;
  static final int LAST_USER_ID = 254;

  private final int id;
  private final String name;
  private final boolean structured;

  Type(int id, String name, boolean structured) {
    this.id = id;
    this.name = name;
    this.structured = structured;
  }

  /**
   * {@return a type of your own whose values have several fields} Add it to a {@link Registry}
   * before you pack it.
   *
   * @param <T> the Java type of a value
   * @param id its tag in described buffers, from 100 to 254
   * @param name what errors and dumps call it
   * @param codec how a value is written and read
   * @throws IllegalArgumentException if the id is out of range or the name is blank
   */
  public static <T extends @Nullable Object> Type<T> structured(
      int id, String name, Codec<T> codec) {
    return new UserType<>(id, name, true, codec);
  }

  /**
   * {@return a type of your own whose values are single, such as an enum or an id} It differs from
   * a {@linkplain #structured structured} one only in what {@link #isStructured} says.
   *
   * @param <T> the Java type of a value
   * @param id its tag in described buffers, from 100 to 254
   * @param name what errors and dumps call it
   * @param codec how a value is written and read
   * @throws IllegalArgumentException if the id is out of range or the name is blank
   */
  public static <T extends @Nullable Object> Type<T> unstructured(
      int id, String name, Codec<T> codec) {
    return new UserType<>(id, name, false, codec);
  }

  /** {@return the byte that tags this type in a described buffer} */
  public final int id() {
    return id;
  }

  /** {@return the name; that of a built-in type is the C library's without {@code OPAL_}} */
  public final String name() {
    return name;
  }

  /**
   * {@return whether the type was registered as structured} A built-in type has the C library's
   * flag, which marks those that it handles by pointer. The bytes do not depend on it.
   */
  public final boolean isStructured() {
    return structured;
  }

  /**
   * {@return a value that is equal to this one and shares nothing that can change}
   *
   * @param value the value, which is itself returned if it is immutable
   */
  public T copy(T value) {
    return value;
  }

  /**
   * Puts two values in order. Unsigned numbers compare as unsigned, and a null string comes first.
   *
   * @param first a value
   * @param second another
   * @return less than zero, zero or more, as the first is less than, equal to or above the second
   */
  @Override
  public abstract int compare(T first, T second);

  /**
   * {@return a value as one line of text for people} Integers are in decimal, unsigned where the
   * type is.
   *
   * @param value the value
   */
  public abstract String print(T value);

  /** {@return the name} */
  @Override
  public final String toString() {
    return name;
  }

  final String nameAndId() {
    return name + " (id " + id + ")";
  }

  /** Writes the body of one value: all that follows this type's tag. */
  abstract void write(FieldWriter out, T value);

  abstract T read(FieldReader in);

  /** Writes the body of many values, which for most types is one body after another. */
  void writeAll(FieldWriter out, List<? extends T> values) {
    for (T value : values) {
      write(out, value);
    }
  }

  List<T> readAll(FieldReader in, int count) {
    in.require(count, 1);
    // Do not allocate for the whole count: nested counts could each claim all remaining bytes.
    List<T> values = new ArrayList<>(Math.min(count, 64));
    for (int i = 0; i < count; i++) {
      values.add(read(in));
    }
    return Collections.unmodifiableList(values);
  }
}
