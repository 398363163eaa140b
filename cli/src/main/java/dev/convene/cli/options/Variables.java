package dev.convene.cli.options;

import dev.convene.runtime.job.Environment;
import dev.convene.runtime.text.Globs;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The caller's variables or a selection of them, in their order. They never change, so all lines of
 * a batch share them. The last selection is kept, since the next line usually asks for it again.
 */
public final class Variables {
  public static final Variables NONE = new Variables(Map.of());

  private record Split(List<String> patterns, Variables matching, Variables others) {}

  private final Map<String, String> map;
  private volatile @Nullable Split last;

  Variables(Map<String, String> variables) {
    map = Environment.inheriting(variables).inherited();
  }

  /** A map that an {@link Environment} takes without a copy. */
  public Map<String, String> map() {
    return map;
  }

  /** The variables whose names match any of the patterns. */
  public Variables matching(List<String> patterns) {
    return patterns.isEmpty() || map.isEmpty() ? NONE : split(patterns).matching();
  }

  /** The variables whose names match none of the patterns. */
  public Variables without(List<String> patterns) {
    return patterns.isEmpty() || map.isEmpty() ? this : split(patterns).others();
  }

  private Split split(List<String> patterns) {
    Split split = last;
    if (split == null || !split.patterns().equals(patterns)) {
      Map<String, String> matching = new LinkedHashMap<>();
      Map<String, String> others = new LinkedHashMap<>();
      map.forEach(
          (name, value) -> (Globs.matches(name, patterns) ? matching : others).put(name, value));
      split = new Split(List.copyOf(patterns), new Variables(matching), new Variables(others));
      last = split;
    }
    return split;
  }
}
