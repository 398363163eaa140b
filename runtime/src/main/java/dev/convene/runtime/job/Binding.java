package dev.convene.runtime.job;

import java.util.List;

/** Which CPUs a rank may run on. */
public sealed interface Binding {
  /** To the part that it was mapped to, if it was mapped to one. */
  record Implied() implements Binding {}

  /** To none in particular. */
  record Unbound() implements Binding {}

  /**
   * To {@code width} neighbouring parts of one level.
   *
   * @param mayShare whether ranks may outnumber the CPUs that they are bound to
   */
  record ToParts(Level level, int width, boolean mayShare) implements Binding {}

  /** The first ranks to these, and any others to none; if there are none, to each CPU in turn. */
  record Listed(List<CpuSet> sets) implements Binding {
    public Listed {
      sets = List.copyOf(sets);
    }
  }
}
