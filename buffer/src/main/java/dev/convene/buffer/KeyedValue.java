package dev.convene.buffer;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A key with data that names its own type, in either mode: a value of {@link Types#VALUE}.
 *
 * <pre>{@code
 * buffer.pack(Types.VALUE, new KeyedValue<>("port", Types.INT32, 8080));
 * int port = buffer.unpack(Types.VALUE).as(Types.INT32);
 * }</pre>
 *
 * @param <T> the Java type of the data
 * @param key the key
 * @param type any of {@link Types} but NULL, TIME, DATA_TYPE, JOBID, VPID, PSTAT, NODE_STAT, VALUE
 *     and BUFFER, which the format does not allow here
 * @param data the data; a byte object is not copied
 */
public record KeyedValue<T extends @Nullable Object>(@Nullable String key, Type<T> type, T data) {
  /**
   * Checks the type.
   *
   * @throws IllegalArgumentException if a keyed value cannot hold it
   */
  public KeyedValue {
    if (PayloadTypes.find(type.id()) == null) {
      throw new IllegalArgumentException("a keyed value cannot hold " + type);
    } else if (!type.equals(Types.STRING) && !type.equals(Types.PTR)) {
      requireNonNull(data, "data");
    }
  }

  /**
   * {@return the data, as the type that you expect}
   *
   * @param <U> the Java type of the data
   * @param expected the type
   * @throws ClassCastException if the data is of another
   */
  @SuppressWarnings("unchecked") // One type has one class of values.
  public <U extends @Nullable Object> U as(Type<U> expected) {
    if (!type.equals(expected)) {
      throw new ClassCastException(
          "the key " + Types.STRING.print(key) + " holds " + type + ", not " + expected);
    }
    return (U) data;
  }

  /** {@return whether key, type and data are equal} Byte objects are equal by their bytes. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof KeyedValue<?> value && Arrays.deepEquals(parts(), value.parts());
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(parts());
  }

  /** {@return key, type and data, as in {@code "port" = INT32 8080}} */
  @Override
  public String toString() {
    return Types.STRING.print(key) + " = " + type + " " + type.print(data);
  }

  private @Nullable Object[] parts() {
    return new @Nullable Object[] {key, type, data};
  }
}
