package dev.convene.runtime.job;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How a pool reaches its other hosts.
 *
 * @param agent the command that starts programs there, with its options: ssh or the like, srun,
 *     qrsh, blaunch or pbs_tmrsh
 * @param convene the path of Convene's launcher there
 * @param iface the interface or subnet for links and for the MPI, if not any that works. After
 *     {@code ^}, those that links must not use
 * @param ports those that a Node may listen on for its link; if empty, any
 * @param fanOut how many other hosts each host starts and links to, at most
 * @param startTimeout how long a host may take to start
 * @param hostTimeout how long one may be silent
 * @param plugins jars of launch plugins, at the same paths on every host
 * @param options what the command line has set besides
 */
public record Access(
    Engine engine,
    List<String> agent,
    String convene,
    Optional<String> iface,
    List<Integer> ports,
    int fanOut,
    Duration startTimeout,
    Duration hostTimeout,
    List<String> plugins,
    Optional<Options> options) {
  /** Further options. They are opaque, and only Convene may implement this. */
  public interface Options {}

  /** With no further options. */
  public Access(
      Engine engine,
      List<String> agent,
      String convene,
      Optional<String> iface,
      List<Integer> ports,
      int fanOut,
      Duration startTimeout,
      Duration hostTimeout,
      List<String> plugins) {
    this(
        engine,
        agent,
        convene,
        iface,
        ports,
        fanOut,
        startTimeout,
        hostTimeout,
        plugins,
        Optional.empty());
  }

  public static final Access DEFAULT =
      new Access(
          Engine.SSH,
          List.of("ssh"),
          "convene",
          Optional.empty(),
          List.of(),
          32,
          Duration.ofSeconds(60),
          Duration.ofSeconds(15),
          List.of());

  /** What kind of command the agent is. */
  public enum Engine {
    SSH,
    SLURM,
    GRID_ENGINE,
    LSF,
    PBS
  }

  public Access {
    agent = List.copyOf(agent);
    ports = List.copyOf(ports);
    plugins = List.copyOf(plugins);
    if (agent.isEmpty() || fanOut < 1) {
      throw new IllegalArgumentException("other hosts need an agent, and a fan-out of 1 or more");
    }
  }
}
