package dev.convene.pmix.data;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A typed PMIx value. The {@code of} methods make the common ones; the records make any other, such
 * as {@code new Value.Int(DataType.UINT16, 7)}. The {@code as} methods throw {@link
 * IllegalStateException} for a value of another kind.
 */
public sealed interface Value
    permits Value.None,
        Value.Bool,
        Value.Int,
        Value.Real,
        Value.Text,
        Value.Bytes,
        Value.Array,
        Value.Struct,
        Proc,
        Info {

  /** The type that a C program sees. */
  DataType type();

  /** A {@code PMIX_BOOL}. */
  static Value of(boolean value) {
    return new Bool(value);
  }

  /** A {@code PMIX_INT32}. */
  static Value of(int value) {
    return new Int(DataType.INT32, value);
  }

  /** A {@code PMIX_INT64}. */
  static Value of(long value) {
    return new Int(DataType.INT64, value);
  }

  /** A {@code PMIX_DOUBLE}. */
  static Value of(double value) {
    return new Real(DataType.DOUBLE, value);
  }

  /** A {@code PMIX_STRING}. */
  static Value of(String value) {
    return new Text(DataType.STRING, value);
  }

  /** A {@code PMIX_BYTE_OBJECT} that holds a copy of these bytes. */
  static Value of(byte[] value) {
    return new Bytes(DataType.BYTES, value);
  }

  /** This truth value. As in PMIx, a key that is present with no value is true. */
  default boolean asBoolean() {
    return this instanceof None || as(Bool.class, "a boolean").value();
  }

  /** This integer, whatever its width. A 64-bit unsigned one keeps its bits. */
  default long asLong() {
    return as(Int.class, "an integer").value();
  }

  /** This integer, whatever its width, if it fits. */
  default int asInt() {
    return Math.toIntExact(asLong());
  }

  /** This float or double. */
  default double asDouble() {
    return as(Real.class, "a floating-point number").value();
  }

  /** This string. C's null string reads as an empty one. */
  default String asString() {
    return Objects.requireNonNullElse(as(Text.class, "a string").value(), "");
  }

  /** A copy of these bytes. */
  default byte[] asBytes() {
    return as(Bytes.class, "bytes").value();
  }

  /** The elements of this array. */
  default List<Value> asList() {
    return as(Array.class, "an array").elements();
  }

  private <T> T as(Class<T> kind, String wanted) {
    if (!kind.isInstance(this)) {
      throw new IllegalStateException("the value is a " + type() + ", not " + wanted);
    }
    return kind.cast(this);
  }

  /** No value. */
  record None() implements Value {
    @Override
    public DataType type() {
      return DataType.UNDEF;
    }
  }

  /** True or false. */
  record Bool(boolean value) implements Value {
    @Override
    public DataType type() {
      return DataType.BOOL;
    }
  }

  /** An integer of any width, or one of the enumerations. */
  record Int(DataType type, long value) implements Value {}

  /** A float or a double. */
  record Real(DataType type, double value) implements Value {}

  /** A string, which C allows to be null. */
  record Text(DataType type, @Nullable String value) implements Value {}

  /** Bytes, copied on the way in and on the way out. */
  @SuppressWarnings("ArrayRecordComponent")
  record Bytes(DataType type, byte[] value) implements Value {
    public Bytes {
      value = value.clone();
    }

    @Override
    public byte[] value() {
      return value.clone();
    }

    /** The number of bytes. */
    public int size() {
      return value.length;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Bytes that && type == that.type && Arrays.equals(value, that.value);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(value);
    }

    @Override
    public String toString() {
      return "Bytes[type=" + type + ", size=" + value.length + "]";
    }
  }

  /** Values of one type. */
  record Array(DataType elementType, List<Value> elements) implements Value {
    public Array {
      elements = List.copyOf(elements);
    }

    @Override
    public DataType type() {
      return DataType.ARRAY;
    }
  }

  /**
   * One of the standard's other structures, with its fields in the order in which they are sent.
   */
  record Struct(DataType type, List<Value> fields) implements Value {
    public Struct {
      fields = List.copyOf(fields);
    }
  }
}
