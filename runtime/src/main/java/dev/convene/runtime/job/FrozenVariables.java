package dev.convene.runtime.job;

import java.util.AbstractMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Variables that keep their order and cannot change. The type proves that, so the jobs of a batch
 * can share one copy. A map that is only unmodifiable may be a view of one that changes.
 */
final class FrozenVariables extends AbstractMap<String, String> {
  private static final FrozenVariables NONE = new FrozenVariables(Map.of());

  private final Map<String, String> variables;

  private FrozenVariables(Map<String, String> variables) {
    this.variables = Collections.unmodifiableMap(new LinkedHashMap<>(variables));
  }

  /** Copies the variables, unless they are frozen already. */
  static Map<String, String> of(Map<String, String> variables) {
    if (variables instanceof FrozenVariables) {
      return variables;
    }
    return variables.isEmpty() ? NONE : new FrozenVariables(variables);
  }

  @Override
  public Set<Entry<String, String>> entrySet() {
    return variables.entrySet();
  }

  @Override
  public Set<String> keySet() {
    return variables.keySet();
  }

  @Override
  public int size() {
    return variables.size();
  }

  @Override
  public boolean containsKey(Object name) {
    return variables.containsKey(name);
  }

  @Override
  public @Nullable String get(Object name) {
    return variables.get(name);
  }

  @Override
  public void forEach(BiConsumer<? super String, ? super String> action) {
    variables.forEach(action);
  }
}
