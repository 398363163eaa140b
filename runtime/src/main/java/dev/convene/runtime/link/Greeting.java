package dev.convene.runtime.link;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.message.Tree;
import java.util.List;
import java.util.Map;

/**
 * The first thing that a parent tells a Node: who it is, and what it needs to bring up its own
 * children.
 *
 * @param hosts that of each Node of the pool, by its number
 * @param contacts those of the Nodes under it that have been started already
 */
public record Greeting(
    int node, List<HostEntry> hosts, Access access, Map<Integer, Contact> contacts) {
  public Tree tree() {
    return new Tree(hosts.size(), access.fanOut());
  }
}
