package dev.convene.runtime.launch.starter;

import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.Map;

/**
 * What a Node starts other Nodes from.
 *
 * @param greeting its own, which at the root it makes itself
 * @param environment the variables for ssh or srun
 * @param directory where they run
 */
@SuppressWarnings("ArrayRecordComponent")
public record StarterContext(
    Platform platform,
    NodeSetup setup,
    byte[] secret,
    Map<String, String> environment,
    String directory) {
  /** The word that makes the command a Node. */
  public static final String SERVE = "--serve-node";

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

  ListenSettings invitation() {
    // A Node that is deep in the tree waits for each one above it to be linked.
    return new ListenSettings(
        secret, access().iface(), access().ports(), access().startTimeout().multipliedBy(2));
  }
}
