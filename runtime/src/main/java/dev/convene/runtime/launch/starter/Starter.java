package dev.convene.runtime.launch.starter;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import java.util.List;
import java.util.Map;

/** Gets a command running on other hosts, with its stdin and stdout connected. */
interface Starter {
  static Starter of(Access access) {
    return switch (access.engine()) {
      case SSH -> new Ssh(access.agent());
      case SLURM -> new Srun(access.agent());
    };
  }

  /**
   * Whether the root starts all of a pool's Nodes with one command. Otherwise each Node starts each
   * child.
   */
  boolean startsAll();

  List<String> command(List<HostEntry> hosts, List<String> remote);

  default Map<String, String> environment(Map<String, String> callers) {
    return callers;
  }

  /** Whether a command that runs on has said that it ended on one of its hosts. */
  default boolean endedSomewhere(List<String> lastWords) {
    return false;
  }

  /** Whether a command that ended so, having started nothing, may do better soon. */
  default boolean mayRetry(Exit exit, List<String> lastWords) {
    return false;
  }
}
