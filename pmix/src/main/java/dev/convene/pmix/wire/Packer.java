package dev.convene.pmix.wire;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes the body of a message. A body is a series of items, and an item is a count followed by
 * that many elements. A value that does not fit its type is an {@link IllegalArgumentException}.
 */
public final class Packer {
  private final ByteWriter out = new ByteWriter();
  private final Encoding encoding;

  public Packer(Encoding encoding) {
    this.encoding = encoding;
  }

  public byte[] toArray() {
    return out.toArray();
  }

  /** An empty body in the same encoding, to be nested in this one. */
  Packer nested() {
    return new Packer(encoding);
  }

  public Packer status(Status status) {
    return integer(DataType.STATUS, status.code());
  }

  public Packer value(Value value) {
    return item(DataType.VALUE, List.of(value));
  }

  public Packer integer(DataType type, long value) {
    return item(type, List.of(new Value.Int(type, value)));
  }

  Packer command(int command) {
    return integer(DataType.COMMAND, command);
  }

  Packer rank(int rank) {
    return integer(DataType.RANK, Integer.toUnsignedLong(rank));
  }

  Packer string(String text) {
    return item(DataType.STRING, List.of(Value.of(text)));
  }

  Packer proc(Proc proc) {
    return item(DataType.PROC, List.of(proc));
  }

  /** A size, and then the elements as one item unless there are none. */
  public Packer list(DataType type, List<? extends Value> elements) {
    integer(DataType.SIZE, elements.size());
    return elements.isEmpty() ? this : item(type, elements);
  }

  /** One item for each key and its value. */
  public Packer entries(Map<String, Value> entries) {
    entries.forEach(this::entry);
    return this;
  }

  Packer entry(String key, Value value) {
    return item(
        DataType.KVAL, List.of(new Value.Struct(DataType.KVAL, List.of(Value.of(key), value))));
  }

  /** Items that have been packed already. */
  Packer packed(byte[] items) {
    out.bytes(items);
    return this;
  }

  /** A size, and then each string as an item of its own. */
  Packer strings(List<String> strings) {
    integer(DataType.SIZE, strings.size());
    strings.forEach(this::string);
    return this;
  }

  /** Another body, as a byte object. */
  Packer blob(Packer body) {
    number(DataType.INT32, 1);
    sized(body.toArray());
    return this;
  }

  /** Another body, as a buffer, which also says that it does not describe its types. */
  Packer buffer(Packer body) {
    number(DataType.INT32, 1);
    out.u8(Handshake.PLAIN_BUFFERS);
    sized(body.toArray());
    return this;
  }

  public Packer item(DataType type, List<? extends Value> elements) {
    number(DataType.INT32, elements.size());
    run(type, elements);
    return this;
  }

  private void run(DataType type, List<? extends Value> elements) {
    if (!elements.isEmpty()) {
      declareWidth(type);
    }
    for (Value element : elements) {
      if (type != DataType.VALUE && element.type() != type) {
        throw new IllegalArgumentException(
            "a " + element.type() + " stands where a " + type + " belongs");
      }
      element(type, element);
    }
  }

  private void element(DataType type, Value value) {
    WireType wireType = WireType.of(type);
    switch (wireType.kind()) {
      case NONE -> as(Value.None.class, value);
      case BOOL -> out.u8(value.asBoolean() ? 1 : 0);
      case INTEGER -> number(type, as(Value.Int.class, value).value());
      case REAL -> real(as(Value.Real.class, value));
      case TEXT -> text(as(Value.Text.class, value).value());
      case BYTES -> sized(as(Value.Bytes.class, value).value());
      case REGEX -> out.bytes(as(Value.Bytes.class, value).value());
      case TAGGED -> tagged(value);
      case PROC -> procElement(as(Proc.class, value));
      case INFO -> info(as(Info.class, value));
      case ARRAY -> array(as(Value.Array.class, value));
      case STRUCT -> struct(wireType, as(Value.Struct.class, value));
    }
  }

  private void tagged(Value value) {
    if (value.type() == DataType.VALUE) {
      throw new IllegalArgumentException("VALUE is a type for the elements of arrays alone");
    }
    number(DataType.DATA_TYPE, value.type().code());
    run(value.type(), List.of(value));
  }

  private void procElement(Proc proc) {
    text(proc.job());
    number(DataType.RANK, Integer.toUnsignedLong(proc.rank()));
  }

  private void info(Info info) {
    text(info.key());
    number(DataType.DIRECTIVES, Integer.toUnsignedLong(info.flags()));
    tagged(info.value());
  }

  private void array(Value.Array array) {
    number(DataType.DATA_TYPE, array.elementType().code());
    counted(DataType.SIZE, array.elementType(), array.elements());
  }

  private void struct(WireType wireType, Value.Struct struct) {
    if (struct.fields().size() != wireType.fields().size()) {
      throw new IllegalArgumentException(
          "a " + struct.type() + " has " + wireType.fields().size() + " fields");
    }
    for (int i = 0; i < wireType.fields().size(); i++) {
      WireType.Field field = wireType.fields().get(i);
      Value value = struct.fields().get(i);
      if (field.count() == null) {
        run(field.type(), List.of(value));
      } else {
        counted(field.count(), field.type(), as(Value.Array.class, value).elements());
      }
    }
  }

  private void counted(DataType countType, DataType type, List<Value> elements) {
    declareWidth(countType);
    number(countType, elements.size());
    run(type, elements);
  }

  // libpmix itself writes six decimals, but it reads with strtod, so all the digits can be sent.
  private void real(Value.Real real) {
    text(
        real.type() == DataType.FLOAT
            ? Float.toString((float) real.value())
            : Double.toString(real.value()));
  }

  private void text(@Nullable String text) {
    if (text == null) {
      number(DataType.INT32, 0);
      return;
    }
    if (text.indexOf(0) >= 0) {
      throw new IllegalArgumentException("a PMIx string cannot hold a NUL; send it as bytes");
    }
    byte[] bytes = RawText.encode(text);
    number(DataType.INT32, bytes.length + 1L);
    out.bytes(bytes).u8(0);
  }

  private void sized(byte[] bytes) {
    declareWidth(DataType.SIZE);
    number(DataType.SIZE, bytes.length);
    out.bytes(bytes);
  }

  private void declareWidth(DataType type) {
    DataType declared = WireType.declaredWidth(type, encoding);
    if (declared != null) {
      number(DataType.DATA_TYPE, declared.code());
    }
  }

  private void number(DataType type, long value) {
    WireType wireType = WireType.of(type);
    if (!wireType.holds(value)) {
      throw new IllegalArgumentException(value + " does not fit a " + type);
    }
    if (type == DataType.UINT) {
      // libpmix sends its bits as a signed int's.
      number(DataType.INT, WireType.of(DataType.INT).narrow(value));
      return;
    }
    if (encoding == Encoding.FIXED || wireType.width() == 1) {
      out.integer(value, wireType.width());
      return;
    }
    long rest = wireType.signed() ? (value << 1) ^ (value >> 63) : value;
    // The ninth byte, if it is reached, holds eight bits and no flag.
    for (int written = 0; written < 8 && (rest >>> 7) != 0; written++) {
      out.u8((int) rest | 0x80);
      rest >>>= 7;
    }
    out.u8((int) rest);
  }

  private static <T> T as(Class<T> kind, Value value) {
    if (!kind.isInstance(value)) {
      throw new IllegalArgumentException(
          "a " + value.type() + " must be a " + kind.getSimpleName());
    }
    return kind.cast(value);
  }
}
