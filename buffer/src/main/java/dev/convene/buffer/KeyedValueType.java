package dev.convene.buffer;

import static dev.convene.buffer.Types.STRING;
import static dev.convene.buffer.Types.UINT8;

import dev.convene.buffer.BufferException.Reason;
import org.jspecify.annotations.Nullable;

/** The type VALUE. A value is packed as a key, the id of a type, and a payload of that type. */
final class KeyedValueType extends Type<KeyedValue<?>> {
  KeyedValueType(int id, String name) {
    super(id, name, true);
  }

  @Override
  void write(FieldWriter out, KeyedValue<?> value) {
    STRING.write(out, value.key());
    out.tag(UINT8);
    out.bytes.u8(value.type().id());
    writePayload(out, value);
  }

  @Override
  KeyedValue<?> read(FieldReader in) {
    String key = STRING.read(in);
    in.tag(UINT8);
    int id = in.u8();
    Type<?> type = PayloadTypes.find(id);
    if (type == null) {
      throw in.badId(Reason.WRONG_TYPE, "a type that a keyed value can hold", Types.VALUE, id);
    }
    return readPayload(in, key, type);
  }

  @Override
  public KeyedValue<?> copy(KeyedValue<?> value) {
    return copyPayload(value);
  }

  @Override
  public int compare(KeyedValue<?> first, KeyedValue<?> second) {
    int order = STRING.compare(first.key(), second.key());
    order = order != 0 ? order : Integer.compare(first.type().id(), second.type().id());
    return order != 0 ? order : comparePayloads(first, second);
  }

  @Override
  public String print(KeyedValue<?> value) {
    return value.toString();
  }

  private static <T extends @Nullable Object> void writePayload(
      FieldWriter out, KeyedValue<T> value) {
    Type<T> type = value.type();
    if (out.format.described() && PayloadTypes.isTagged(type)) {
      out.tag(type);
    }
    type.write(out, value.data());
  }

  private static <T extends @Nullable Object> KeyedValue<T> readPayload(
      FieldReader in, @Nullable String key, Type<T> type) {
    if (in.format.described() && PayloadTypes.isTagged(type)) {
      in.tag(type);
    }
    return new KeyedValue<>(key, type, type.read(in));
  }

  private static <T extends @Nullable Object> KeyedValue<T> copyPayload(KeyedValue<T> value) {
    return new KeyedValue<>(value.key(), value.type(), value.type().copy(value.data()));
  }

  private static <T extends @Nullable Object> int comparePayloads(
      KeyedValue<T> first, KeyedValue<?> second) {
    return first.type().compare(first.data(), second.as(first.type()));
  }
}
