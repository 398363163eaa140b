package dev.convene.runtime.launch.link;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.List;
import java.util.Map;

/**
 * The first message from a parent to a Node: which Node it is, and what it needs to start its own
 * children.
 *
 * @param hosts the host of each Node of the pool, by the Node's number
 * @param addresses those of the Nodes below it that have already been started
 * @param srunEnvironment under Slurm, the environment that the root runs srun from. A Node tells by
 *     it what Slurm has set for the step. With other starters it is empty
 * @param stdinOwner the process on the Node's host whose stdin ranks inherit, or 0
 */
public record NodeSetup(
    int node,
    List<HostEntry> hosts,
    Access access,
    Map<Integer, NodeAddress> addresses,
    Map<String, String> srunEnvironment,
    int stdinOwner) {
  /** The root's own. */
  public static NodeSetup ofRoot(
      List<HostEntry> hosts, Access access, Map<String, String> environment, int stdinOwner) {
    boolean slurm = access.engine() == Access.Engine.SLURM;
    return new NodeSetup(
        Tree.ROOT, hosts, access, Map.of(), slurm ? environment : Map.of(), stdinOwner);
  }

  /** That of a child, with the addresses of the Nodes below the child. */
  public NodeSetup forChild(int child, Map<Integer, NodeAddress> below) {
    return new NodeSetup(child, hosts, access, below, srunEnvironment, stdinOwner);
  }

  /** Whether this Node is a task of a job step that the root has started. */
  public boolean isInStep() {
    return node != Tree.ROOT && access.engine() == Access.Engine.SLURM;
  }

  public Tree tree() {
    return new Tree(hosts.size(), access.fanOut());
  }
}
