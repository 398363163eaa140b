package dev.convene.buffer;

import dev.convene.buffer.BufferException.Reason;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Integers and booleans. A body is a preamble and then the values, side by side. The preamble holds
 * the tag of the type that this one is carried as, if any, and for a native-width type the id of
 * the sender's width.
 */
final class IntegerType<T, A> extends PrimitiveType<T, A> {
  private final Lane<T, A> lane;
  private final boolean signed;
  private final @Nullable Type<?> carrier;

  /** What the C library calls this type on 64-bit Linux; null if the width is fixed. */
  private final @Nullable Width nativeWidth;

  private IntegerType(
      int id,
      String name,
      Lane<T, A> lane,
      boolean signed,
      @Nullable Type<?> carrier,
      @Nullable Width nativeWidth) {
    super(id, name);
    this.lane = lane;
    this.signed = signed;
    this.carrier = carrier;
    this.nativeWidth = nativeWidth;
  }

  static <T, A> IntegerType<T, A> signed(int id, String name, Lane<T, A> lane) {
    return new IntegerType<>(id, name, lane, true, null, null);
  }

  static <T, A> IntegerType<T, A> unsigned(int id, String name, Lane<T, A> lane) {
    return new IntegerType<>(id, name, lane, false, null, null);
  }

  /** A type whose body is a field of another integer type. */
  static <T, A> IntegerType<T, A> carriedAs(int id, String name, PrimitiveType<T, A> carrier) {
    var like = (IntegerType<T, A>) carrier;
    return new IntegerType<>(id, name, like.lane, like.signed, carrier, like.nativeWidth);
  }

  /** This type with the sender's width ahead of its values. */
  IntegerType<T, A> sentAs(Width width) {
    return new IntegerType<>(id(), name(), lane, signed, carrier, width);
  }

  @Override
  void write(FieldWriter out, T value) {
    writePreamble(out);
    out.bytes.integer(lane.unbox(value), lane.width);
  }

  @Override
  void writeAll(FieldWriter out, List<? extends T> values) {
    writePreamble(out);
    for (T value : values) {
      out.bytes.integer(lane.unbox(value), lane.width);
    }
  }

  @Override
  void writeArray(FieldWriter out, A values, int from, int to) {
    writePreamble(out);
    while (from < to) {
      ByteBuffer run = out.bytes.take(to - from, lane.width);
      int count = run.remaining() / lane.width;
      if (count == 0) {
        out.bytes.integer(lane.get(values, from++), lane.width);
      } else {
        lane.store(run.array(), run.arrayOffset() + run.position(), values, from, count);
        from += count;
      }
    }
  }

  @Override
  T read(FieldReader in) {
    Width foreign = readPreamble(in);
    return lane.box(foreign == null ? in.unsigned(lane.width) : convert(in, foreign));
  }

  @Override
  A readArray(FieldReader in, int count, @Nullable A target, int offset) {
    Width foreign = readPreamble(in);
    in.require(count, foreign == null ? lane.width : foreign.bytes);
    A values = target == null ? lane.newArray(count) : target;
    if (foreign == null) {
      readInBulk(in, values, offset, offset + count);
    } else {
      for (int i = offset; i < offset + count; i++) {
        lane.set(values, i, convert(in, foreign));
      }
    }
    return values;
  }

  @Override
  T get(A values, int index) {
    return lane.box(lane.get(values, index));
  }

  @Override
  public int compare(T first, T second) {
    // Extending the sign keeps the unsigned order too.
    long a = lane.unbox(first);
    long b = lane.unbox(second);
    return signed ? Long.compare(a, b) : Long.compareUnsigned(a, b);
  }

  @Override
  public String print(T value) {
    return signed || value instanceof Boolean
        ? value.toString()
        : Long.toUnsignedString(extend(lane.unbox(value), lane.bits, false));
  }

  private void writePreamble(FieldWriter out) {
    if (carrier != null) {
      out.tag(carrier);
    }
    if (nativeWidth != null) {
      out.bytes.u8(nativeWidth.id);
    }
  }

  /** Gives the sender's width if its values must be checked, or null if any bits will do. */
  private @Nullable Width readPreamble(FieldReader in) {
    if (carrier != null) {
      in.tag(carrier);
    }
    if (nativeWidth == null) {
      return null;
    }
    int id = in.u8();
    // The C library calls UINT signed and PID unsigned, so its own id says nothing of the sign.
    if (id == nativeWidth.id && lane.bits == 8 * lane.width) {
      return null;
    }
    Width width = Width.of(id);
    if (width == null) {
      throw in.badId(Reason.WRONG_TYPE, "a fixed-width integer type for " + this, this, id);
    }
    return width;
  }

  private void readInBulk(FieldReader in, A values, int from, int to) {
    while (from < to) {
      ByteBuffer run = in.bytes.take(to - from, lane.width);
      int count = run.remaining() / lane.width;
      if (count == 0) {
        lane.set(values, from++, in.unsigned(lane.width));
      } else {
        lane.load(run.array(), run.arrayOffset() + run.position(), values, from, count);
        from += count;
      }
    }
  }

  private long convert(FieldReader in, Width from) {
    long value = extend(in.unsigned(from.bytes), 8 * from.bytes, from.signed);
    if (value != extend(value, lane.bits, signed) || (value < 0 && from.signed != signed)) {
      String number = from.signed ? Long.toString(value) : Long.toUnsignedString(value);
      throw in.error(
          Reason.OUT_OF_RANGE,
          in.position() - from.bytes,
          "the sender's " + from + " " + number + " does not fit " + this);
    }
    return value;
  }

  /** The number that the low bits of a value stand for. */
  private static long extend(long value, int bits, boolean signed) {
    int spare = Long.SIZE - bits;
    return signed ? (value << spare) >> spare : (value << spare) >>> spare;
  }
}
