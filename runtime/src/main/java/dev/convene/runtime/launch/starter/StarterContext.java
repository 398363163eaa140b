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

  /** The argument that makes a Node answer in its {@link StartFile}, and not on stdout. */
  public static final String ANSWER_FLAG = "--answer-in-file";

  private static final String SHARED_VARIABLE = "CONVENE_SHARED_DIR";

  /** What to do about an error with a {@link StartFile}. */
  public static final String SHARED_HINT =
      "set " + SHARED_VARIABLE + " to a directory that all hosts share and you can write to";

  /** Where a {@link StartFile} goes. */
  String sharedDirectory() {
    String named = environment.getOrDefault(SHARED_VARIABLE, "");
    return named.isEmpty() ? directory : named.startsWith("/") ? named : directory + "/" + named;
  }

  Access access() {
    return setup.access();
  }

  boolean isRoot() {
    return setup.node() == Tree.ROOT;
  }

  /** This host, as the user names it. */
  public String host() {
    return setup.host(setup.node()).name();
  }

  ListenSettings listenSettings() {
    // A Node that is deep in the tree waits for each one above it to be linked.
    // Duration.multipliedBy would load BigDecimal, which takes 15 ms.
    Duration twice = access().startTimeout().plus(access().startTimeout());
    return new ListenSettings(secret, access().iface(), access().ports(), twice);
  }
}
