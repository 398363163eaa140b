package dev.convene.runtime.job;

import java.util.Map;
import java.util.OptionalInt;

/**
 * The resource limits and the umask that ranks inherit from their caller. For any that is left out,
 * they inherit their Node's.
 *
 * @param soft the soft limits, in the units of {@code setrlimit}; -1 is no limit
 */
public record Limits(Map<Resource, Long> soft, OptionalInt umask) {
  public static final Limits NONE = new Limits(Map.of(), OptionalInt.empty());

  /** What can be limited. */
  public enum Resource {
    STACK,
    CORE,
    FILES,
    CPU_TIME,
    FILE_SIZE,
    DATA,
    PROCESSES,
    LOCKED_MEMORY,
    ADDRESS_SPACE
  }

  public Limits {
    soft = Map.copyOf(soft);
  }
}
