package dev.convene.cli.standin;

import dev.convene.cli.options.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A stand-in is a symbolic link, named as another launcher, to {@code lib/convene-as-DIALECT}. That
 * file is a copy of the entry point. So no shell comes between the caller and Convene, and no
 * variable carries the dialect on to the ranks.
 */
public final class StandIn {
  private static final String PREFIX = "/lib/convene-as-";

  private StandIn() {}

  /** The words to parse. Those of a stand-in are always a job, whatever its program is named. */
  public static List<String> arguments(List<String> given) {
    Optional<Dialect> dialect = ownDialect();
    if (dialect.isEmpty()) {
      return given;
    }
    List<String> words = new ArrayList<>(List.of("run", "--dialect", dialect.get().toString()));
    words.addAll(given);
    return words;
  }

  /** Whether this process was started through a stand-in. */
  public static boolean isRunning() {
    return ownDialect().isPresent();
  }

  private static Optional<Dialect> ownDialect() {
    return dialectOf(System.getProperty("convene.executable", ""));
  }

  /** The dialect of an entry point, in any installation. Any other path has none. */
  static Optional<Dialect> dialectOf(String path) {
    int start = path.lastIndexOf(PREFIX);
    return start < 0 ? Optional.empty() : Dialect.named(path.substring(start + PREFIX.length()));
  }

  /** This installation's entry point for an exact dialect. */
  static String entryPoint(Dialect dialect) {
    return System.getProperty("convene.home") + PREFIX + dialect;
  }

  /** The names under which that launcher is installed, by its makers or by Debian. */
  static List<String> names(Dialect dialect) {
    return switch (dialect) {
      case OPENMPI4 -> List.of("mpirun", "mpiexec", "orterun", "mpirun.openmpi", "mpiexec.openmpi");
      case OPENMPI5 -> List.of("mpirun", "mpiexec", "prterun", "mpirun.openmpi", "mpiexec.openmpi");
      case MPICH -> List.of("mpirun", "mpiexec", "mpiexec.hydra", "mpirun.mpich", "mpiexec.mpich");
      case INTEL -> List.of("mpirun", "mpiexec", "mpiexec.hydra");
      case OPENMPI, HYDRA -> List.of();
    };
  }

  /**
   * The end of {@code --version}, in the launcher's own words. Horovod takes the first of "Open
   * MPI", "MPICH" or "HYDRA", and "Intel(R) MPI" that it finds, so each text has only its own.
   */
  public static String compatibility(Dialect dialect) {
    return switch (dialect) {
      case OPENMPI4 -> "compatible with mpirun (Open MPI) 4.1.6 and mpiexec (OpenRTE) 4.1.6\n";
      case OPENMPI5 -> "compatible with mpirun (Open MPI) 5.0.11\n";
      case MPICH -> "compatible with MPICH's mpiexec\nHYDRA build details:\n    Version: 5.0.2\n";
      case INTEL -> "compatible with Intel(R) MPI Library for Linux* OS, Version 2021.17\n";
      case OPENMPI, HYDRA -> "";
    };
  }
}
