package dev.convene.runtime.job;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One program of a job.
 *
 * @param command the program and its arguments, which may carry any bytes but NUL, as {@link
 *     Environment} describes
 * @param ranks how many to start; empty for one in each free slot
 * @param environment their variables
 * @param directory where they start, as an absolute path
 * @param searchPath folders in which to look for the program before those of PATH
 * @param hosts where they may run; if empty, on any host of the pool
 * @param set the name of the process set that they form
 */
public record App(
    List<String> command,
    OptionalInt ranks,
    Environment environment,
    String directory,
    List<String> searchPath,
    List<HostEntry> hosts,
    Optional<String> set) {
  public App {
    command = List.copyOf(command);
    searchPath = List.copyOf(searchPath);
    hosts = List.copyOf(hosts);
    if (command.isEmpty()) {
      throw new IllegalArgumentException("a command needs a program");
    }
    if (ranks.orElse(1) < 1) {
      throw new IllegalArgumentException("a program needs at least one rank");
    }
  }

  /** A program with this JVM's environment and directory, and a rank in each slot. */
  public static App of(String... command) {
    return new App(
        List.of(command),
        OptionalInt.empty(),
        Environment.inheriting(System.getenv()),
        System.getProperty("user.dir"),
        List.of(),
        List.of(),
        Optional.empty());
  }

  /** A copy with this number of ranks. */
  public App ranks(int count) {
    return new App(command, OptionalInt.of(count), environment, directory, searchPath, hosts, set);
  }

  /** A copy with this environment. */
  public App environment(Environment variables) {
    return new App(command, ranks, variables, directory, searchPath, hosts, set);
  }

  /** A copy that runs only on these hosts of the pool. */
  public App hosts(List<HostEntry> entries) {
    return new App(command, ranks, environment, directory, searchPath, entries, set);
  }
}
