package dev.convene.runtime.main;

import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.node.Preview;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.plan.hosts.NodeList;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.CpuBinder;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a job would do, worked out as if every host were like this one. No host is contacted.
 *
 * @param cpus those of each rank; none for one that is not bound
 * @param variables those that Convene would set for the first rank of each program
 */
public record DryRun(Placement placement, List<CpuSet> cpus, List<Map<String, String>> variables) {
  /** Another machine to plan for: the CPUs of each of its parts. */
  public record Machine(Map<Level, List<CpuSet>> parts, CpuSet cpus) {}

  public static DryRun of(JobSpec spec, Cluster cluster, Optional<Machine> machine)
      throws JobException {
    Linux linux = new Linux();
    try {
      Platform own = linux.platform();
      Topology topology =
          machine
              .map(other -> Topology.of(other.parts(), other.cpus(), Integer.MAX_VALUE))
              .orElse(own.host().topology());
      Host host = new Host(own.host().name(), topology, own.host().fabric());
      return of(
          spec,
          cluster,
          new Platform(
              host, own.clock(), own.processes(), own.sockets(), own.storage(), own.random()));
    } finally {
      linux.close();
    }
  }

  private static DryRun of(JobSpec spec, Cluster cluster, Platform platform) throws JobException {
    Topology topology = platform.host().topology();
    List<PoolHost> poolHosts = new ArrayList<>();
    NodeList.of(cluster, platform.host().name())
        .workers()
        .forEach((node, entry) -> poolHosts.add(new PoolHost(entry, node, topology)));
    Placement placement = HostMapper.map(spec, poolHosts);
    Plugins plugins = Plugins.load(cluster.access().plugins());
    Message.Launch launch =
        LaunchFactory.of(plugins, platform.random()).create(1, spec, placement, poolHosts.size());

    List<CpuSet> cpus = CpuBinder.bindAll(spec, placement, topology);
    NodeConfig config =
        new NodeConfig(new Tree(1, 1), Tree.ROOT, Map.of(), cluster.access().iface(), plugins);
    List<Map<String, String>> variables = new ArrayList<>();
    for (int app = 0; app < placement.appCount(); app++) {
      variables.add(Preview.variables(launch, placement.firstRankOf(app), platform, config));
    }
    return new DryRun(placement, cpus, variables);
  }
}
