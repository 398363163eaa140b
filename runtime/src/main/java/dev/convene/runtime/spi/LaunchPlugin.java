package dev.convene.runtime.spi;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Takes part in each launch. Plugins are found by {@link java.util.ServiceLoader}, must be the same
 * on every host, and are called on the pool's thread, so they must be quick. Whatever one throws
 * fails the launch, with its name.
 */
public interface LaunchPlugin {
  /** A short name that no other plugin has. */
  String name();

  /**
   * Patterns, with {@code *} and {@code ?}, of the caller's variables that ranks get even under
   * {@code -genvnone}.
   */
  default List<String> includes() {
    return List.of();
  }

  /** Patterns of the variables that are left out of those. */
  default List<String> excludes() {
    return List.of();
  }

  /**
   * Runs on the Head, once for a job and the jobs that it spawns.
   *
   * @param variables those of the job's first program
   * @param random bits that nobody can guess
   * @return what every Node is to be given, if anything
   */
  default Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
    return Optional.empty();
  }

  /** Runs on each Node that has ranks of the job, before any starts, if there is a blob. */
  default void apply(byte[] blob, Launch launch) {}

  /** What a plugin can give the ranks of one host. */
  interface Launch {
    /** Sets a variable, unless the user has. */
    void variable(String name, String value);

    /** Adds a key to the job's PMIx information. */
    void key(String name, String value);
  }
}
