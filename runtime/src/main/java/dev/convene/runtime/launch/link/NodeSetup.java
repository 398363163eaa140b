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
 */
public record NodeSetup(
    int node, List<HostEntry> hosts, Access access, Map<Integer, NodeAddress> addresses) {
  public Tree tree() {
    return new Tree(hosts.size(), access.fanOut());
  }
}
