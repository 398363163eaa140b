package dev.convene.runtime.plan.hosts;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.text.HostNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A cluster's hosts, numbered as Nodes.
 *
 * @param nodes the host of each Node. The first is this one, whether or not it runs ranks
 * @param workers those that do run ranks, in the user's order, by their numbers
 */
public record NodeList(List<HostEntry> nodes, Map<Integer, HostEntry> workers) {
  public static NodeList of(Cluster cluster, String own) {
    List<HostEntry> hosts = cluster.hosts().isEmpty() ? List.of(self(own)) : cluster.hosts();
    // Slurm can account for ranks only within a step, so on many hosts this one's are started there
    // too.
    boolean inStep = cluster.access().engine() == Access.Engine.SLURM && hosts.size() > 1;
    NodeList nodeList = new NodeList(new ArrayList<>(List.of(self(own))), new LinkedHashMap<>());
    for (HostEntry host : hosts) {
      if (!inStep && Hosts.isOwn(host.name(), own) && !nodeList.workers.containsKey(Tree.ROOT)) {
        nodeList.workers.put(Tree.ROOT, host);
      } else {
        nodeList.workers.put(nodeList.nodes.size(), host);
        nodeList.nodes.add(host);
      }
    }
    return nodeList;
  }

  private static HostEntry self(String own) {
    return HostEntry.of(HostNames.isName(own) ? own : "localhost");
  }
}
