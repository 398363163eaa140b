package dev.convene.pmix;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.Unpacker;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32C;

/** The bytes of an exported key space, as docs/pmix.md sets them out. */
final class KeySpaceFormat {
  private static final int MAGIC = 0x43564b53; // "CVKS"
  private static final int VERSION = 1;
  private static final int MAX_VALUE_BYTES = 16 << 20;
  private static final int MAX_BYTES = 1 << 30;

  private KeySpaceFormat() {}

  /** A value as it is exported. One that is over the limit or does not fit its type is refused. */
  static byte[] pack(Value value) {
    byte[] packed = new Packer(Encoding.VARIABLE).value(value).toArray();
    if (packed.length > MAX_VALUE_BYTES) {
      throw new IllegalArgumentException(
          "a value of %d bytes, packed, is over the limit of %d MiB"
              .formatted(packed.length, MAX_VALUE_BYTES >> 20));
    }
    // An accepted value must be importable, and the reader has limits of its own.
    if (value instanceof Value.Array || value instanceof Value.Struct || value instanceof Info) {
      try {
        unpack(packed);
      } catch (MalformedException e) {
        throw new IllegalArgumentException("a value is over a limit: " + e.getMessage(), e);
      }
    }
    return packed;
  }

  static byte[] write(KeySpace space) {
    List<KeySpace.Entry> entries = space.entries();
    ByteWriter out = new ByteWriter().i32(MAGIC).i32(VERSION);
    out.terminatedText(space.name()).i32(entries.size());
    for (KeySpace.Entry entry : entries) {
      byte[] value = pack(entry.value());
      out.i32(entry.rank()).terminatedText(entry.key()).i32(value.length);
      // The checksum counts too.
      if (out.size() + value.length + Integer.BYTES > MAX_BYTES) {
        throw new PmixException(
            Status.OUT_OF_RESOURCE, "the key space '" + space.name() + "' takes over 1 GiB");
      }
      out.bytes(value);
    }
    return out.i32(checksum(out.view())).toArray();
  }

  static KeySpace read(byte[] bytes) {
    try {
      return parse(bytes);
    } catch (MalformedException | IllegalArgumentException e) {
      throw new IllegalArgumentException("cannot import a key space: " + e.getMessage(), e);
    }
  }

  private static KeySpace parse(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    if (bytes.length < 3 * Integer.BYTES || in.i32() != MAGIC) {
      throw new MalformedException("these bytes are not an export");
    }
    int version = in.i32();
    if (version != VERSION) {
      throw new MalformedException(
          "its format is version " + version + ", and only " + VERSION + " can be read");
    }
    int end = bytes.length - Integer.BYTES;
    if (ByteBuffer.wrap(bytes).getInt(end) != checksum(ByteBuffer.wrap(bytes, 0, end))) {
      throw new MalformedException("it has been cut or changed");
    }
    KeySpace space = new KeySpace(NameLimits.name(in.terminatedText()));
    for (long left = in.unsigned(Integer.BYTES); left > 0; left--) {
      space.add(entry(in));
    }
    if (in.remaining() != Integer.BYTES) {
      throw in.malformed("its entries do not end at its checksum");
    }
    return space;
  }

  private static KeySpace.Entry entry(ByteReader in) {
    int rank = in.i32();
    String key = NameLimits.key(in.terminatedText());
    long length = in.unsigned(Integer.BYTES);
    if (rank < Proc.ALL || length > MAX_VALUE_BYTES) {
      throw in.malformed("the rank or the size of " + RawText.quoted(key) + " is out of range");
    }
    return new KeySpace.Entry(rank, key, unpack(in.bytes(length)));
  }

  private static Value unpack(byte[] packed) {
    return new Unpacker(packed, Encoding.VARIABLE).value();
  }

  private static int checksum(ByteBuffer bytes) {
    CRC32C sum = new CRC32C();
    sum.update(bytes);
    return (int) sum.getValue();
  }
}
