package dev.convene.pmix.wire;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Value;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** Undoes the compression that some releases of libpmix apply to long strings and byte objects. */
public final class Compression {
  private Compression() {}

  /** The value as it was put. One that is not compressed is returned as it is. */
  public static Value expand(Value value) {
    return switch (value.type()) {
      case COMPRESSED_STRING -> Value.of(RawText.decode(inflate(value.asBytes())));
      case COMPRESSED_BYTES -> Value.of(inflate(value.asBytes()));
      default -> value;
    };
  }

  /** Reads the plain length, in host order, and then a zlib stream. */
  private static byte[] inflate(byte[] packed) {
    ByteBuffer in = ByteBuffer.wrap(packed).order(ByteOrder.nativeOrder());
    int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
    if (length < 0 || length > Header.MAX_LENGTH) {
      throw new MalformedException("a compressed value has no size, or one over the limit");
    }
    Inflater inflater = new Inflater();
    try {
      inflater.setInput(in);
      byte[] plain = new byte[length];
      if (inflater.inflate(plain) != length) {
        throw new MalformedException("a compressed value is shorter than it says");
      }
      return plain;
    } catch (DataFormatException e) {
      throw new MalformedException("a compressed value is not zlib data");
    } finally {
      inflater.end();
    }
  }
}
