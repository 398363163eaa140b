package dev.convene.buffer;

import dev.convene.buffer.BufferException.Reason;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The integer types and BOOL. An item's body is a preamble, followed by the values. If the type is
 * packed as another type (its carrier), the preamble has the carrier's tag. If the type has native
 * width, the preamble has the id of the sender's width.
 */
final class IntegerType<T, A> extends PrimitiveType<T, A> {
  private final IntegralPrimitive<T, A> primitive;
  private final boolean signed;
  private final @Nullable Type<?> carrier;

  /** The width that the C library sends for this type on 64-bit Linux; null for a fixed width. */
  private final @Nullable IntegerWidth nativeWidth;

  private IntegerType(
      int id,
      String name,
      IntegralPrimitive<T, A> primitive,
      boolean signed,
      @Nullable Type<?> carrier,
      @Nullable IntegerWidth nativeWidth) {
    super(id, name);
    this.primitive = primitive;
    this.signed = signed;
    this.carrier = carrier;
    this.nativeWidth = nativeWidth;
  }

  static <T, A> IntegerType<T, A> signed(int id, String name, IntegralPrimitive<T, A> primitive) {
    return new IntegerType<>(id, name, primitive, true, null, null);
  }

  static <T, A> IntegerType<T, A> unsigned(int id, String name, IntegralPrimitive<T, A> primitive) {
    return new IntegerType<>(id, name, primitive, false, null, null);
  }

  /** A type that is packed as a field of another integer type. */
  static <T, A> IntegerType<T, A> carriedAs(int id, String name, PrimitiveType<T, A> carrier) {
    var like = (IntegerType<T, A>) carrier;
    return new IntegerType<>(id, name, like.primitive, like.signed, carrier, like.nativeWidth);
  }

  /** This type as one of native width, whose values are preceded by the id of {@code width}. */
  IntegerType<T, A> sentAs(IntegerWidth width) {
    return new IntegerType<>(id(), name(), primitive, signed, carrier, width);
  }

  @Override
  void write(FieldWriter out, T value) {
    writePreamble(out);
    out.bytes.integer(primitive.unbox(value), primitive.width);
  }

  @Override
  void writeAll(FieldWriter out, List<? extends T> values) {
    writePreamble(out);
    for (T value : values) {
      out.bytes.integer(primitive.unbox(value), primitive.width);
    }
  }

  @Override
  void writeArray(FieldWriter out, A values, int from, int to) {
    writePreamble(out);
    while (from < to) {
      ByteBuffer run = out.bytes.take(to - from, primitive.width);
      int count = run.remaining() / primitive.width;
      if (count == 0) {
        out.bytes.integer(primitive.get(values, from++), primitive.width);
      } else {
        primitive.store(run.array(), run.arrayOffset() + run.position(), values, from, count);
        from += count;
      }
    }
  }

  @Override
  T read(FieldReader in) {
    IntegerWidth senderWidth = readPreamble(in);
    return primitive.box(
        senderWidth == null ? in.unsigned(primitive.width) : convert(in, senderWidth));
  }

  @Override
  A readArray(FieldReader in, int count, @Nullable A target, int offset) {
    IntegerWidth senderWidth = readPreamble(in);
    in.require(count, senderWidth == null ? primitive.width : senderWidth.bytes);
    A values = target == null ? primitive.newArray(count) : target;
    if (senderWidth == null) {
      readInBulk(in, values, offset, offset + count);
    } else {
      for (int i = offset; i < offset + count; i++) {
        primitive.set(values, i, convert(in, senderWidth));
      }
    }
    return values;
  }

  @Override
  T get(A values, int index) {
    return primitive.box(primitive.get(values, index));
  }

  @Override
  public int compare(T first, T second) {
    // Extending the sign keeps the unsigned order too.
    long a = primitive.unbox(first);
    long b = primitive.unbox(second);
    return signed ? Long.compare(a, b) : Long.compareUnsigned(a, b);
  }

  @Override
  public String print(T value) {
    return signed || value instanceof Boolean
        ? value.toString()
        : Long.toUnsignedString(extend(primitive.unbox(value), primitive.bits, false));
  }

  private void writePreamble(FieldWriter out) {
    if (carrier != null) {
      out.tag(carrier);
    }
    if (nativeWidth != null) {
      out.bytes.u8(nativeWidth.id);
    }
  }

  /** Returns the sender's width if values must be converted and range-checked, or else null. */
  private @Nullable IntegerWidth readPreamble(FieldReader in) {
    if (carrier != null) {
      in.tag(carrier);
    }
    if (nativeWidth == null) {
      return null;
    }
    int id = in.u8();
    // The C library calls UINT signed and PID unsigned, so its own id says nothing of the sign.
    if (id == nativeWidth.id && primitive.bits == 8 * primitive.width) {
      return null;
    }
    IntegerWidth width = IntegerWidth.of(id);
    if (width == null) {
      throw in.badId(Reason.WRONG_TYPE, "a fixed-width integer type for " + this, this, id);
    }
    return width;
  }

  private void readInBulk(FieldReader in, A values, int from, int to) {
    while (from < to) {
      ByteBuffer run = in.bytes.take(to - from, primitive.width);
      int count = run.remaining() / primitive.width;
      if (count == 0) {
        primitive.set(values, from++, in.unsigned(primitive.width));
      } else {
        primitive.load(run.array(), run.arrayOffset() + run.position(), values, from, count);
        from += count;
      }
    }
  }

  private long convert(FieldReader in, IntegerWidth from) {
    long value = extend(in.unsigned(from.bytes), 8 * from.bytes, from.signed);
    if (value != extend(value, primitive.bits, signed) || (value < 0 && from.signed != signed)) {
      String number = from.signed ? Long.toString(value) : Long.toUnsignedString(value);
      throw in.error(
          Reason.OUT_OF_RANGE,
          in.position() - from.bytes,
          "the sender's " + from + " " + number + " does not fit " + this);
    }
    return value;
  }

  /** Sign-extends or zero-extends the low {@code bits} of a value. */
  private static long extend(long value, int bits, boolean signed) {
    int spare = Long.SIZE - bits;
    return signed ? (value << spare) >> spare : (value << spare) >>> spare;
  }
}
