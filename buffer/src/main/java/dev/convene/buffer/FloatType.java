package dev.convene.buffer;

import dev.convene.buffer.BufferException.Reason;
import org.jspecify.annotations.Nullable;

/** The types FLOAT and DOUBLE. Each value is packed as a string. */
abstract sealed class FloatType<T extends Number & Comparable<T>, A> extends PrimitiveType<T, A> {
  /** The smallest packed value: a 4-byte length, one digit and a NUL. */
  private static final int LEAST_BYTES = 6;

  private final FloatText text;

  private FloatType(int id, String name, FloatText text) {
    super(id, name);
    this.text = text;
  }

  // Values are passed as raw bits, because widening a float would change a signalling NaN.
  abstract long bits(T value);

  abstract T box(long bits);

  abstract A newArray(int length);

  abstract long bitsAt(A values, int index);

  abstract void set(A values, int index, long bits);

  @Override
  final void write(FieldWriter out, T value) {
    writeBits(out, bits(value));
  }

  @Override
  final void writeArray(FieldWriter out, A values, int from, int to) {
    for (int i = from; i < to; i++) {
      writeBits(out, bitsAt(values, i));
    }
  }

  @Override
  final T read(FieldReader in) {
    return box(readBits(in));
  }

  @Override
  final A readArray(FieldReader in, int count, @Nullable A target, int offset) {
    in.require(count, LEAST_BYTES);
    A values = target == null ? newArray(count) : target;
    for (int i = offset; i < offset + count; i++) {
      set(values, i, readBits(in));
    }
    return values;
  }

  @Override
  final T get(A values, int index) {
    return box(bitsAt(values, index));
  }

  @Override
  public final int compare(T first, T second) {
    return first.compareTo(second);
  }

  @Override
  public final String print(T value) {
    return text.exact(bits(value));
  }

  private void writeBits(FieldWriter out, long bits) {
    String number = out.format.sixPlaceFloats() ? text.sixPlaces(bits) : text.exact(bits);
    Types.STRING.write(out, number);
  }

  private long readBits(FieldReader in) {
    long start = in.position();
    String number = Types.STRING.read(in);
    if (number == null) {
      throw in.error(Reason.INVALID, start, "a null string is not a number");
    }
    try {
      return text.parse(number);
    } catch (NumberFormatException e) {
      throw in.error(Reason.INVALID, start, StringType.excerpt(number) + " is not a number");
    } catch (ArithmeticException e) {
      throw in.error(
          Reason.OUT_OF_RANGE, start, StringType.excerpt(number) + " does not fit " + this);
    }
  }

  static final class OfFloat extends FloatType<Float, float[]> {
    OfFloat(int id, String name) {
      super(id, name, FloatText.SINGLE);
    }

    @Override
    long bits(Float value) {
      return Float.floatToRawIntBits(value);
    }

    @Override
    Float box(long bits) {
      return Float.intBitsToFloat((int) bits);
    }

    @Override
    float[] newArray(int length) {
      return new float[length];
    }

    @Override
    long bitsAt(float[] values, int index) {
      return Float.floatToRawIntBits(values[index]);
    }

    @Override
    void set(float[] values, int index, long bits) {
      values[index] = Float.intBitsToFloat((int) bits);
    }
  }

  static final class OfDouble extends FloatType<Double, double[]> {
    OfDouble(int id, String name) {
      super(id, name, FloatText.DOUBLE);
    }

    @Override
    long bits(Double value) {
      return Double.doubleToRawLongBits(value);
    }

    @Override
    Double box(long bits) {
      return Double.longBitsToDouble(bits);
    }

    @Override
    double[] newArray(int length) {
      return new double[length];
    }

    @Override
    long bitsAt(double[] values, int index) {
      return Double.doubleToRawLongBits(values[index]);
    }

    @Override
    void set(double[] values, int index, long bits) {
      values[index] = Double.longBitsToDouble(bits);
    }
  }
}
