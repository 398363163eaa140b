package dev.convene.runtime.job;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A program's variables, before Convene adds its own. Their text may carry any bytes but NUL: a
 * byte that is not valid UTF-8 is written as the lone surrogate U+DC00 plus its value.
 *
 * @param inherited the caller's variables. On another host, those that describe a host or a login
 *     are replaced by that host's own
 * @param chosen variables that the user set for this job. They apply on every host, and override
 *     the inherited ones
 * @param withheld more of the caller's, which ranks get only if a launch plugin asks for them
 */
public record Environment(
    Map<String, String> inherited, Map<String, String> chosen, Map<String, String> withheld) {
  public Environment {
    inherited = FrozenVariables.of(inherited);
    chosen = FrozenVariables.of(chosen);
    withheld = FrozenVariables.of(withheld);
  }

  public static Environment inheriting(Map<String, String> variables) {
    return new Environment(variables, Map.of(), Map.of());
  }

  /** A copy with one more chosen variable. */
  public Environment with(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(chosen);
    more.put(name, value);
    return new Environment(inherited, more, withheld);
  }

  /** The variables that a rank on the caller's host gets. */
  public Map<String, String> variables() {
    Map<String, String> all = new LinkedHashMap<>(inherited);
    all.putAll(chosen);
    return all;
  }

  /** Shows no values, because they may be secrets. */
  @Override
  public String toString() {
    return "Environment" + variables().keySet();
  }
}
