package dev.convene.runtime;

import dev.convene.runtime.head.Launches;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.linux.Linux;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.node.Preview;
import dev.convene.runtime.node.Station;
import dev.convene.runtime.placement.CpuDealer;
import dev.convene.runtime.placement.HostDealer;
import dev.convene.runtime.placement.Site;
import dev.convene.runtime.platform.Host;
import dev.convene.runtime.platform.Platform;
import dev.convene.runtime.platform.Topology;
import dev.convene.runtime.plugin.Plugins;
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
public record Plan(Placement placement, List<CpuSet> cpus, List<Map<String, String>> variables) {
  /** Another machine to plan for: the CPUs of each of its parts. */
  public record Machine(Map<Level, List<CpuSet>> parts, CpuSet cpus) {}

  public static Plan of(JobSpec spec, Cluster cluster, Optional<Machine> machine)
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

  private static Plan of(JobSpec spec, Cluster cluster, Platform platform) throws JobException {
    Topology topology = platform.host().topology();
    List<Site> sites = new ArrayList<>();
    Roll.of(cluster, platform.host().name())
        .workers()
        .forEach((node, entry) -> sites.add(new Site(entry, node, topology)));
    Placement placement = HostDealer.deal(spec, sites);
    Plugins plugins = Plugins.load(cluster.access().plugins());
    Message.Launch launch =
        Launches.of(plugins, platform.random()).order(1, spec, placement, sites.size());

    List<CpuSet> cpus = CpuDealer.dealAll(spec, placement, topology);
    Station station =
        new Station(new Tree(1, 1), Tree.ROOT, Map.of(), cluster.access().iface(), plugins);
    List<Map<String, String>> variables = new ArrayList<>();
    for (int app = 0; app < placement.appCount(); app++) {
      variables.add(Preview.variables(launch, placement.firstRankOf(app), platform, station));
    }
    return new Plan(placement, cpus, variables);
  }
}
