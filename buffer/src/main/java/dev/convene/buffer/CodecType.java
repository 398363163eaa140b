package dev.convene.buffer;

import org.jspecify.annotations.Nullable;

/** A type whose values are written one after another by a {@link Codec}. */
sealed class CodecType<T extends @Nullable Object> extends Type<T> permits UserType {
  private final Codec<T> codec;

  CodecType(int id, String name, boolean structured, Codec<T> codec) {
    super(id, name, structured);
    this.codec = codec;
  }

  @Override
  void write(FieldWriter out, T value) {
    codec.write(out, value);
  }

  @Override
  T read(FieldReader in) {
    return codec.read(in);
  }

  @Override
  public T copy(T value) {
    return codec.copy(value);
  }

  @Override
  public int compare(T first, T second) {
    return codec.compare(first, second);
  }

  @Override
  public String print(T value) {
    return codec.print(value);
  }
}
