package dev.convene.runtime.launch.link;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.List;
import java.util.Map;

/**
 * The first thing that a parent tells a Node: who it is, and what it needs to bring up its own
 * children.
 *
 * @param hosts that of each Node of the pool, by its number
 * @param contacts those of the Nodes under it that have been started already
 */
public record NodeSetup(
    int node, List<HostEntry> hosts, Access access, Map<Integer, NodeAddress> nodeAddresses) {
  public Tree tree() {
    return new Tree(hosts.size(), access.fanOut());
  }
}
