package dev.convene.pmix.data;

import java.util.function.Function;

/**
 * A standard key, with the Java type of its value. {@link Keys} has them.
 *
 * @param <T> what the value is read as
 */
public final class Key<T> {
  private final String name;
  private final Function<Value, T> reader;

  Key(String name, Function<Value, T> reader) {
    this.name = name;
    this.reader = reader;
  }

  /** The key as the standard spells it. */
  public String name() {
    return name;
  }

  /** Converts a value that was stored under this key. */
  public T read(Value value) {
    return reader.apply(value);
  }

  @Override
  public String toString() {
    return name;
  }
}
