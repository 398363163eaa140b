package dev.convene.runtime.job;

import java.util.List;

/** Which CPUs a rank may run on. */
public sealed interface Binding {
  /** Binds each rank to the part that it was mapped to, if it was mapped to one. */
  record Implied() implements Binding {}

  /** Binds no rank. */
  record Unbound() implements Binding {}

  /**
   * To {@code width} neighbouring parts of one level.
   *
   * @param mayShare whether ranks may outnumber the CPUs that they are bound to
   */
  record ToParts(Level level, int width, boolean mayShare) implements Binding {}

  /**
   * Binds a host's first ranks to these CPU sets in order, and leaves the others unbound. An empty
   * list binds ranks to single CPUs, round-robin.
   */
  record Listed(List<CpuSet> sets) implements Binding {
    public Listed {
      sets = List.copyOf(sets);
    }
  }
}
