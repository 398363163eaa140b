package dev.convene.buffer;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The types that a buffer knows. A registry is an immutable value, so two libraries in one JVM can
 * give the same id to different types.
 *
 * <pre>{@code
 * Format format = Format.DESCRIBED.withRegistry(Registry.BUILT_IN.with(POINT));
 * }</pre>
 */
public final class Registry {
  /** The 31 types that the C library registers. */
  public static final Registry BUILT_IN = builtIn();

  private final @Nullable Type<?>[] byId;

  private Registry(@Nullable Type<?>[] byId) {
    this.byId = byId;
  }

  private static Registry builtIn() {
    @Nullable Type<?>[] byId = new Type<?>[256];
    for (Type<?> type : Types.registered()) {
      byId[type.id()] = type;
    }
    return new Registry(byId);
  }

  /**
   * {@return a registry of these types and one more}
   *
   * @param type a type of your own
   * @throws IllegalArgumentException if its id or its name is taken, or it is built in
   */
  public Registry with(Type<?> type) {
    Optional<Type<?>> existing = find(type.id()).or(() -> find(type.name()));
    if (existing.isPresent()) {
      throw new IllegalArgumentException(
          type.nameAndId() + " clashes with the registered " + existing.get().nameAndId());
    } else if (type.id() < Type.FIRST_USER_ID) {
      throw new IllegalArgumentException(type + " exists only within a keyed value");
    }
    @Nullable Type<?>[] more = byId.clone();
    more[type.id()] = type;
    return new Registry(more);
  }

  /**
   * {@return the type with an id, if there is one}
   *
   * @param id the id
   */
  public Optional<Type<?>> find(int id) {
    return id < 0 || id >= byId.length ? Optional.empty() : Optional.ofNullable(byId[id]);
  }

  /**
   * {@return the type with a name, if there is one}
   *
   * @param name the exact name, such as {@code INT32}
   */
  public Optional<Type<?>> find(String name) {
    return types().stream().filter(type -> type.name().equals(name)).findFirst();
  }

  /** {@return all the types, in the order of their ids} */
  public List<Type<?>> types() {
    return Arrays.stream(byId).filter(Objects::nonNull).<Type<?>>map(type -> type).toList();
  }

  boolean contains(Type<?> type) {
    return type.equals(byId[type.id()]);
  }

  /** {@return whether the other is a registry of the same types} */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Registry registry && Arrays.equals(byId, registry.byId);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(byId);
  }

  /** {@return the name and id of each type} */
  @Override
  public String toString() {
    return types().stream().map(Type::nameAndId).collect(Collectors.joining(", "));
  }
}
