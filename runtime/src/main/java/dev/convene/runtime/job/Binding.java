package dev.convene.runtime.job;

import java.util.List;
import java.util.Map;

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

  /**
   * Binds as Intel MPI pins.
   *
   * @param variables Intel's {@code I_MPI_PIN} variables, and {@code OMP_NUM_THREADS} for the
   *     domain {@code omp}
   */
  record Pinned(Map<String, String> variables) implements Binding {
    /** Intel's default: a host's ranks share out all its CPUs. */
    public static final Pinned DEFAULT = new Pinned(Map.of());

    public Pinned {
      variables = FrozenVariables.of(variables);
    }

    /** Whether a list or masks give CPUs by their numbers. */
    boolean namesCpus() {
      String places = "";
      for (String name : List.of("PROCS", "PROCESSOR_LIST", "DOMAIN")) {
        places = variables.getOrDefault("I_MPI_PIN_" + name, places).strip();
      }
      return variables.containsKey("I_MPI_PIN_DOMAIN")
          ? places.startsWith("[")
          : !places.isEmpty() && "-0123456789".indexOf(places.charAt(0)) >= 0;
    }
  }
}
