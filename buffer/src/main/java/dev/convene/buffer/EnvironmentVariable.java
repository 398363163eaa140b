package dev.convene.buffer;

import org.jspecify.annotations.Nullable;

/**
 * An environment variable: a value of {@link Types#ENVAR}.
 *
 * @param name its name
 * @param value its value
 * @param separator the byte between the parts of the value, such as {@code ':'}, or 0 for none
 */
public record EnvironmentVariable(@Nullable String name, @Nullable String value, char separator) {
  /**
   * Checks the separator.
   *
   * @throws IllegalArgumentException if it is more than one byte
   */
  public EnvironmentVariable {
    if (separator > 0xff) {
      throw new IllegalArgumentException("the separator '" + separator + "' is not one byte");
    }
  }
}
