package dev.convene.runtime.launch.link;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Joiner;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The first message from a parent to a Node: which Node it is, and what it needs to start its own
 * children.
 *
 * @param hosts by their Nodes' numbers, its own host, the root's and those that it must start
 * @param parents the {@link Tree} at the epoch at which it joins
 * @param addresses those of the Nodes below it that have already been started
 * @param srunEnvironment under Slurm, the environment that the root runs srun from. A Node tells by
 *     it what Slurm has set for the step. With other starters it is empty
 * @param stdinOwner the process on the Node's host whose stdin ranks inherit, or 0
 * @param reattaches whether the pool gives an orphan another parent
 */
public record NodeSetup(
    int node,
    Map<Integer, HostEntry> hosts,
    List<Integer> parents,
    Access access,
    Map<Integer, NodeAddress> addresses,
    Map<String, String> srunEnvironment,
    int stdinOwner,
    boolean reattaches) {
  /** The root's own. */
  public static NodeSetup ofRoot(
      List<HostEntry> hosts,
      Access access,
      Map<String, String> environment,
      int stdinOwner,
      boolean reattaches) {
    Map<Integer, HostEntry> byNode = new HashMap<>();
    for (HostEntry host : hosts) {
      byNode.put(byNode.size(), host);
    }
    List<Integer> parents = new Tree(hosts.size(), access.fanOut()).parents();
    boolean slurm = access.engine() == Access.Engine.SLURM;
    return new NodeSetup(
        Tree.ROOT,
        byNode,
        parents,
        access,
        Map.of(),
        slurm ? environment : Map.of(),
        stdinOwner,
        reattaches);
  }

  /** That of one of the first children, with the addresses of the Nodes below the child. */
  public NodeSetup forChild(int child, Map<Integer, NodeAddress> below) {
    return new NodeSetup(
        child, hosts, parents, access, below, srunEnvironment, stdinOwner, reattaches);
  }

  /** That of a child that joins the tree which has these parents. */
  public NodeSetup forJoiner(Joiner child, List<Integer> tree) {
    Map<Integer, HostEntry> both = Map.of(Tree.ROOT, host(Tree.ROOT), child.node(), child.host());
    return new NodeSetup(
        child.node(), both, tree, access, Map.of(), srunEnvironment, 0, reattaches);
  }

  public HostEntry host(int number) {
    return requireNonNull(hosts.get(number));
  }

  public boolean isChildOfRoot() {
    return parents.get(node) == Tree.ROOT;
  }

  /** Whether the pool can go on without this Node's parent, and would then give it another. */
  public boolean canBeOrphaned() {
    return reattaches && !isChildOfRoot();
  }

  /** Whether this Node is a task of a job step that the root has started. */
  public boolean isInStep() {
    return node != Tree.ROOT && access.engine() == Access.Engine.SLURM;
  }

  /** A new copy of the tree. */
  public Tree tree() {
    return new Tree(parents);
  }
}
