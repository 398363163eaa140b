package dev.convene.runtime.starter;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.link.Contact;
import dev.convene.runtime.link.Greeting;
import dev.convene.runtime.link.Invitation;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.platform.Platform;
import java.util.Map;

/**
 * What a Node starts other Nodes from.
 *
 * @param greeting its own, which at the root it makes itself
 * @param environment the variables for ssh or srun
 * @param directory where they run
 */
@SuppressWarnings("ArrayRecordComponent")
public record Origin(
    Platform platform,
    Greeting greeting,
    byte[] secret,
    Map<String, String> environment,
    String directory) {
  private static final class Version {
    static final String OWN = Contact.ownVersion();
  }

  /** The word that makes the command a Node. */
  public static final String SERVE = "--serve-node";

  Access access() {
    return greeting.access();
  }

  boolean isRoot() {
    return greeting.node() == Tree.ROOT;
  }

  /** This host, as the user names it. */
  public String host() {
    return greeting.hosts().get(greeting.node()).name();
  }

  String version() {
    return Version.OWN;
  }

  Invitation invitation() {
    // A Node that is deep in the tree waits for each one above it to be linked.
    return new Invitation(
        secret, access().iface(), access().ports(), access().startTimeout().multipliedBy(2));
  }
}
