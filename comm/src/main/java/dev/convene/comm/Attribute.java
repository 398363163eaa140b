package dev.convene.comm;

import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A key under which a value can be kept on a communicator. Each key is equal only to itself. */
public final class Attribute<T> {
  private final Class<T> type;
  private final @Nullable UnaryOperator<T> copy;

  private Attribute(Class<T> type, @Nullable UnaryOperator<T> copy) {
    this.type = type;
    this.copy = copy;
  }

  /** A key whose value a duplicate does not get. */
  public static <T> Attribute<T> of(Class<T> type) {
    return new Attribute<>(type, null);
  }

  /** A key whose value a duplicate gets, as this function copies it. */
  public static <T> Attribute<T> inherited(Class<T> type, UnaryOperator<T> copy) {
    return new Attribute<>(type, copy);
  }

  T cast(Object value) {
    return type.cast(value);
  }

  Optional<T> inherit(Object value) {
    return copy == null ? Optional.empty() : Optional.of(copy.apply(cast(value)));
  }
}
