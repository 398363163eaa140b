package dev.convene.pmix.wire;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads the body of a message, as {@link Packer} writes it. Anything else, and anything past the
 * limits here, is a {@link MalformedException}.
 */
public final class Unpacker {
  /** A byte on the wire can become an object, so a frame's size alone does not bound memory. */
  static final int MAX_ELEMENTS = 2_000_000;

  static final int MAX_DEPTH = 64;

  /** What is left of the limit on elements, which nested bodies share with their message. */
  private static final class ElementBudget {
    long elements = MAX_ELEMENTS;
  }

  private final ByteReader in;
  private final Encoding encoding;
  private final ElementBudget budget;
  private int depth;

  public Unpacker(byte[] body, Encoding encoding) {
    this(new ByteReader(body), encoding, new ElementBudget());
  }

  private Unpacker(ByteReader in, Encoding encoding, ElementBudget budget) {
    this.in = in;
    this.encoding = encoding;
    this.budget = budget;
  }

  boolean hasMore() {
    return in.remaining() > 0;
  }

  MalformedException malformed(String problem) {
    return in.malformed(problem);
  }

  public Status status() {
    return new Status((int) integer(DataType.STATUS));
  }

  public Value value() {
    return single(DataType.VALUE);
  }

  public long integer(DataType type) {
    return single(type).asLong();
  }

  int rank() {
    return (int) integer(DataType.RANK);
  }

  String string() {
    return single(DataType.STRING).asString();
  }

  public Proc proc() {
    return (Proc) single(DataType.PROC);
  }

  public <T> List<T> list(DataType type, Class<T> kind) {
    long size = integer(DataType.SIZE);
    List<T> list = new ArrayList<>();
    if (size != 0) {
      for (Value element : item(type, size)) {
        list.add(kind.cast(element));
      }
    }
    return list;
  }

  List<String> strings() {
    List<String> strings = new ArrayList<>();
    for (long left = integer(DataType.SIZE); left != 0; left--) {
      strings.add(string());
    }
    return strings;
  }

  /** Keys and their values, to the end of the body. */
  Map<String, Value> entries() {
    Map<String, Value> entries = new LinkedHashMap<>();
    while (hasMore()) {
      Info entry = entry();
      entries.put(entry.key(), entry.value());
    }
    return entries;
  }

  Info entry() {
    List<Value> fields = ((Value.Struct) single(DataType.KVAL)).fields();
    return new Info(fields.get(0).asString(), fields.get(1));
  }

  /** The body inside a byte object. */
  Unpacker blob() {
    expectCount(1);
    return nested(in.slice(count(DataType.SIZE)));
  }

  /** The body inside a byte object that has been read already. */
  Unpacker blob(Value value) {
    if (!(value instanceof Value.Bytes bytes)) {
      throw malformed("a " + value.type() + " stands where nested data belongs");
    }
    return nested(new ByteReader(bytes.value()));
  }

  /** The body inside a buffer. */
  Unpacker buffer() {
    expectCount(1);
    if (in.u8() != Handshake.PLAIN_BUFFERS) {
      throw malformed("a nested buffer describes its types, which is not supported");
    }
    return nested(in.slice(count(DataType.SIZE)));
  }

  public Value single(DataType type) {
    return item(type, 1).get(0);
  }

  private Unpacker nested(ByteReader body) {
    return new Unpacker(body, encoding, budget);
  }

  private List<Value> item(DataType type, long count) {
    expectCount(count);
    return run(type, count);
  }

  private void expectCount(long expected) {
    long count = number(DataType.INT32);
    if (count != expected) {
      throw malformed("an item has " + count + " elements, not " + Long.toUnsignedString(expected));
    }
  }

  private List<Value> run(DataType type, long count) {
    if (count < 0 || count > budget.elements) {
      throw malformed("the message has more than " + MAX_ELEMENTS + " elements");
    }
    if (++depth > MAX_DEPTH) {
      throw malformed("values are nested more than " + MAX_DEPTH + " deep");
    }
    budget.elements -= count;
    if (count > 0) {
      checkWidth(type);
    }
    List<Value> elements = new ArrayList<>((int) Math.min(count, in.remaining()));
    for (long i = 0; i < count; i++) {
      elements.add(element(type));
    }
    depth--;
    return elements;
  }

  private Value element(DataType type) {
    WireType wireType = WireType.of(type);
    return switch (wireType.kind()) {
      case NONE -> new Value.None();
      case BOOL -> Value.of(in.u8() != 0);
      case INTEGER -> new Value.Int(type, number(type));
      case REAL -> new Value.Real(type, real(type));
      case TEXT -> new Value.Text(type, text());
      case BYTES -> new Value.Bytes(type, in.bytes(count(DataType.SIZE)));
      case REGEX -> new Value.Bytes(type, regex());
      case TAGGED -> tagged();
      case PROC -> new Proc(name(), (int) number(DataType.RANK));
      case INFO -> info();
      case ARRAY -> counted(type(), DataType.SIZE);
      case STRUCT -> struct(type, wireType);
    };
  }

  private Value tagged() {
    return run(type(), 1).get(0);
  }

  private Info info() {
    String key = name();
    int flags = (int) number(DataType.DIRECTIVES);
    return new Info(key, tagged(), flags);
  }

  private Value struct(DataType type, WireType wireType) {
    List<Value> fields = new ArrayList<>();
    for (WireType.Field field : wireType.fields()) {
      fields.add(
          field.count() == null
              ? run(field.type(), 1).get(0)
              : counted(field.type(), field.count()));
    }
    return new Value.Struct(type, fields);
  }

  private Value counted(DataType type, DataType countType) {
    return new Value.Array(type, run(type, count(countType)));
  }

  private long count(DataType type) {
    checkWidth(type);
    return number(type);
  }

  private DataType type() {
    int code = (int) number(DataType.DATA_TYPE);
    // Values carry no length, so nothing after one of an unknown type can be read.
    return DataType.of(code)
        .orElseThrow(() -> malformed("data type " + code + " is not supported"));
  }

  private double real(DataType type) {
    // C writes the decimal mark of its locale, and its own names for the special values.
    String text = name().replace(',', '.').replace("inf", "Infinity").replace("nan", "NaN");
    try {
      return type == DataType.FLOAT ? Float.parseFloat(text) : Double.parseDouble(text);
    } catch (NumberFormatException e) {
      throw malformed("a " + type + " is not a number");
    }
  }

  /** A map of hosts or ranks. It has no length: it is text, or text fields and then zlib data. */
  private byte[] regex() {
    String form = in.terminatedText();
    ByteWriter copy = new ByteWriter().terminatedText(form);
    if (form.startsWith("blob:")) {
      copy.terminatedText(in.terminatedText());
      String size = in.terminatedText();
      if (!size.matches("size=\\d{1,9}:")) {
        throw malformed("a compressed map does not give its size");
      }
      copy.terminatedText(size).bytes(in.bytes(Integer.parseInt(size, 5, size.length() - 1, 10)));
    }
    return copy.toArray();
  }

  private String name() {
    return Objects.requireNonNullElse(text(), "");
  }

  private @Nullable String text() {
    long length = number(DataType.INT32);
    return length == 0 ? null : in.slice(length).terminatedText();
  }

  private void checkWidth(DataType type) {
    DataType declared = WireType.declaredWidth(type, encoding);
    if (declared != null && number(DataType.DATA_TYPE) != declared.code()) {
      throw malformed("a " + type + " is not sent as a " + declared + ", as on a 64-bit machine");
    }
  }

  private long number(DataType type) {
    WireType wireType = WireType.of(type);
    if (type == DataType.UINT) {
      // libpmix sends its bits as a signed int's.
      return wireType.narrow(number(DataType.INT));
    }
    if (encoding == Encoding.FIXED || wireType.width() == 1) {
      return wireType.narrow(in.unsigned(wireType.width()));
    }
    long bits = varint();
    long value = wireType.signed() ? (bits >>> 1) ^ -(bits & 1) : bits;
    if (!wireType.holds(value)) {
      throw malformed(value + " does not fit a " + type);
    }
    return value;
  }

  private long varint() {
    long bits = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      long next = in.u8();
      bits |= (next & 0x7f) << shift;
      if (next < 0x80) {
        return bits;
      }
    }
    return bits | ((long) in.u8() << 56);
  }
}
