package dev.convene.pmix.data;

/**
 * A named value: a directive that goes with a request, or an entry of a list of facts.
 *
 * @param flags the standard's directive bits; the lowest means that it must not be ignored
 */
public record Info(String key, Value value, int flags) implements Value {
  /** An entry with no flags. */
  public Info(String key, Value value) {
    this(key, value, 0);
  }

  @Override
  public DataType type() {
    return DataType.INFO;
  }
}
