package dev.convene.comm;

import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A key under which a value can be kept on a communicator. Each key is equal only to itself. */
public final class Attribute<T> {
  private final @Nullable UnaryOperator<T> copy;

  private Attribute(@Nullable UnaryOperator<T> copy) {
    this.copy = copy;
  }

  /** A key whose value a duplicate does not get. */
  public static <T> Attribute<T> uninherited() {
    return new Attribute<>(null);
  }

  /** A key whose value a duplicate gets, as this function copies it. */
  public static <T> Attribute<T> inherited(UnaryOperator<T> copy) {
    return new Attribute<>(copy);
  }

  /** The cast is safe: {@link PointToPoint#setAttribute} stores only a T under this key. */
  @SuppressWarnings("unchecked")
  T cast(Object value) {
    return (T) value;
  }

  Optional<T> inherit(Object value) {
    return copy == null ? Optional.empty() : Optional.of(copy.apply(cast(value)));
  }
}
