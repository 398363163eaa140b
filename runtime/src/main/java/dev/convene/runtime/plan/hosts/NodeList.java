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
 * @param nodes the host of each Node. The first is this host, even if it runs no ranks
 * @param workers the hosts that run ranks, in the user's order, by their Node numbers
 */
public record NodeList(List<HostEntry> nodes, Map<Integer, HostEntry> workers) {
  /** Whether all ranks run under a second Node of the Head's host, as they do in a job step. */
  public boolean isOneStepOnOwnHost() {
    return nodes.size() == 2
        && !workers.containsKey(Tree.ROOT)
        && Hosts.isOwn(nodes.getLast().name(), nodes.getFirst().name());
  }

  public static NodeList of(Cluster cluster, String own) {
    List<HostEntry> hosts = cluster.hosts().isEmpty() ? List.of(self(own)) : cluster.hosts();
    // Slurm signals and accounts only for ranks inside a job step. So this host's ranks get a
    // second Node, which srun starts.
    boolean inStep = cluster.access().engine() == Access.Engine.SLURM && !cluster.hosts().isEmpty();
    NodeList list = new NodeList(new ArrayList<>(List.of(self(own))), new LinkedHashMap<>());
    for (HostEntry host : hosts) {
      if (!inStep && Hosts.isOwn(host.name(), own) && !list.workers.containsKey(Tree.ROOT)) {
        list.workers.put(Tree.ROOT, host);
      } else {
        list.workers.put(list.nodes.size(), host);
        list.nodes.add(host);
      }
    }
    return list;
  }

  private static HostEntry self(String own) {
    return HostEntry.of(HostNames.isName(own) ? own : "localhost");
  }
}
