package dev.convene.runtime.job;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * What ranks take over from their caller on every host. Anything left out is as their Node has it.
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

  /**
   * Those that hold on other hosts too. The rest are a login node's, and would cripple a compute
   * node.
   */
  public Limits portable() {
    Map<Resource, Long> some = new HashMap<>(soft);
    some.keySet().retainAll(List.of(Resource.STACK, Resource.CORE, Resource.FILES));
    return new Limits(some, umask);
  }
}
