package dev.convene.runtime.launch.starter;

import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.Map;

/**
 * What a Node needs to start its children.
 *
 * @param setup what its parent has sent; the root makes its own
 * @param environment the variables for ssh or srun
 * @param directory the working directory of ssh or srun
 */
@SuppressWarnings("ArrayRecordComponent")
public record StarterContext(
    Platform platform,
    Threads threads,
    NodeSetup setup,
    byte[] secret,
    Map<String, String> environment,
    String directory) {
  /** The argument that makes {@code convene} a Node. */
  public static final String NODE_FLAG = "--serve-node";

  Access access() {
    return setup.access();
  }

  boolean isRoot() {
    return setup.node() == Tree.ROOT;
  }

  /** This host, as the user names it. */
  public String host() {
    return setup.hosts().get(setup.node()).name();
  }

  ListenSettings listenSettings() {
    // A Node that is deep in the tree waits for each one above it to be linked.
    // Duration.multipliedBy would load BigDecimal, which takes 15 ms.
    Duration twice = access().startTimeout().plus(access().startTimeout());
    return new ListenSettings(secret, access().iface(), access().ports(), twice);
  }
}
