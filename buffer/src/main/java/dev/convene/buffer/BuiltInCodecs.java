package dev.convene.buffer;

import static dev.convene.buffer.Types.STRING;
import static java.util.Comparator.comparingLong;

import dev.convene.buffer.BufferException.Reason;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The codecs of the simpler built-in types. */
final class BuiltInCodecs {
  private BuiltInCodecs() {}

  /** A codec of values that cannot change, and so need no copy. */
  interface Immutable<T extends @Nullable Object> extends Codec<T> {
    @Override
    default T copy(T value) {
      return value;
    }
  }

  /** NULL, which is a zero byte. */
  static final class Null implements Immutable<@Nullable Void> {
    @Override
    public void write(FieldWriter out, @Nullable Void value) {
      out.bytes.u8(0);
    }

    @Override
    public @Nullable Void read(FieldReader in) {
      int value = in.u8();
      if (value != 0) {
        throw in.error(Reason.INVALID, in.position() - 1, "the byte of a NULL is " + value);
      }
      return null;
    }
  }

  /** PTR, which would mean nothing to another process and so is not sent. */
  static final class Pointer implements Immutable<@Nullable Void> {
    @Override
    public void write(FieldWriter out, @Nullable Void value) {}

    @Override
    public @Nullable Void read(FieldReader in) {
      return null;
    }
  }

  static final class Timevals implements Immutable<Timeval> {
    @Override
    public void write(FieldWriter out, Timeval time) {
      out.bytes.integer(time.seconds(), Long.BYTES);
      out.bytes.integer(time.microseconds(), Long.BYTES);
    }

    @Override
    public Timeval read(FieldReader in) {
      return new Timeval(in.unsigned(Long.BYTES), in.unsigned(Long.BYTES));
    }

    @Override
    public int compare(Timeval first, Timeval second) {
      return comparingLong(Timeval::seconds)
          .thenComparingLong(Timeval::microseconds)
          .compare(first, second);
    }
  }

  static final class Variables implements Immutable<EnvironmentVariable> {
    @Override
    public void write(FieldWriter out, EnvironmentVariable variable) {
      STRING.write(out, variable.name());
      STRING.write(out, variable.value());
      out.bytes.u8(variable.separator());
    }

    @Override
    public EnvironmentVariable read(FieldReader in) {
      return new EnvironmentVariable(STRING.read(in), STRING.read(in), (char) in.u8());
    }

    @Override
    public int compare(EnvironmentVariable first, EnvironmentVariable second) {
      int order = STRING.compare(first.name(), second.name());
      order = order != 0 ? order : STRING.compare(first.value(), second.value());
      return order != 0 ? order : Character.compare(first.separator(), second.separator());
    }
  }

  static final class ByteObjects implements Codec<byte[]> {
    @Override
    public void write(FieldWriter out, byte[] bytes) {
      out.bytes.i32(bytes.length);
      out.bytes.bytes(bytes, 0, bytes.length);
    }

    @Override
    public byte[] read(FieldReader in) {
      int length = in.size("length");
      in.require(length);
      return in.bytes.bytes(length);
    }

    @Override
    public byte[] copy(byte[] bytes) {
      return bytes.clone();
    }

    @Override
    public int compare(byte[] first, byte[] second) {
      return Arrays.compareUnsigned(first, second);
    }

    @Override
    public String print(byte[] bytes) {
      return "<" + HexFormat.of().formatHex(bytes) + ">";
    }
  }

  static final class Buffers implements Codec<Buffer> {
    @Override
    public void write(FieldWriter out, Buffer inner) {
      if (inner.writer().equals(out)) {
        throw out.error(Reason.INVALID, "a buffer cannot hold itself; pack a copy");
      }
      Types.SIZE.write(out, inner.remaining());
      inner.copyTo(out.bytes);
    }

    @Override
    public Buffer read(FieldReader in) {
      in.descend();
      try {
        long length = Types.SIZE.read(in);
        in.require(length);
        return Buffer.of(in.format, in.bytes, length, in.depth());
      } finally {
        in.ascend();
      }
    }

    @Override
    public Buffer copy(Buffer buffer) {
      return buffer.copy();
    }

    @Override
    public int compare(Buffer first, Buffer second) {
      return Arrays.compareUnsigned(first.toByteArray(), second.toByteArray());
    }

    @Override
    public String print(Buffer buffer) {
      return Types.BYTE_OBJECT.print(buffer.toByteArray());
    }
  }
}
