package dev.convene.runtime.main;

import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.job.options.Staging;
import dev.convene.runtime.launch.link.Interfaces;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.plan.GpuScope;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.Login;
import dev.convene.runtime.plan.RankVariables;
import dev.convene.runtime.plan.TorchVariables;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import dev.convene.runtime.plan.hosts.NodeList;
import dev.convene.runtime.plan.placement.HardwareLimits;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.RankResources;
import dev.convene.runtime.plan.placement.Reserved;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * What a job would do, computed as if every host were like this one. No host is contacted.
 *
 * @param cpus the CPUs of each rank; empty for a rank that is not bound
 * @param gpus the GPUs of each rank
 * @param variables the variables that Convene would set for the first rank of each program. Words
 *     in angle brackets stand for what only a launch decides
 * @param warning what a host would say of its binding
 */
public record DryRun(
    Placement placement,
    List<CpuSet> cpus,
    List<List<Gpu>> gpus,
    List<Map<String, String>> variables,
    Optional<String> warning) {
  /** Another machine to plan for: the CPUs of each of its parts, and its devices. */
  public record Machine(Map<Level, List<CpuSet>> parts, CpuSet cpus, Hardware hardware) {
    public Machine(Map<Level, List<CpuSet>> parts, CpuSet cpus) {
      this(parts, cpus, Hardware.UNKNOWN);
    }
  }

  /** {@code environment} is the caller's, which limits the GPUs of each host. */
  public static DryRun of(
      JobSpec spec, Cluster cluster, Optional<Machine> machine, Map<String, String> environment)
      throws JobException {
    Linux linux = new Linux();
    try {
      Platform own = linux.platform();
      Topology topology =
          machine
              .map(other -> Topology.of(other.parts(), other.cpus(), Integer.MAX_VALUE))
              .orElse(own.host().topology());
      if (JobOptions.of(spec).needsHardware()) {
        topology =
            topology.with(
                machine.isPresent()
                    ? VisibleGpus.within(machine.get().hardware(), environment)
                    : assumed(own.storage().hardware(environment), cluster));
      }
      Host host = new Host(own.host().name(), topology, own.host().fabric());
      return of(spec, cluster, host, own.storage()::read, own.storage()::runPath, own.random());
    } finally {
      linux.close();
    }
  }

  /** A refusal must not seem to know the GPUs of other hosts. */
  private static Hardware assumed(Hardware own, Cluster cluster) {
    String note =
        cluster.hosts().isEmpty()
            ? ""
            : "; a dry run looks only at this host, or at --topology FILE";
    return own.withGpus(own.gpus(), own.hiddenGpus(), own.gpuSource() + note);
  }

  static DryRun of(
      JobSpec asked,
      Cluster cluster,
      Host host,
      Function<String, Optional<String>> files,
      Function<App, List<String>> runPath,
      LongSupplier random)
      throws JobException {
    List<PoolHost> hosts = new ArrayList<>();
    NodeList.of(cluster, host.name())
        .workers()
        .forEach((node, entry) -> hosts.add(new PoolHost(entry, node, host.topology())));
    Map<Integer, Reserved> reserved = new HashMap<>();
    var hidden =
        new Reserved(
            CpuSet.NONE, GpuScope.CALLERS_HOST.hidden(asked, host.topology().hardware()), 0);
    if (!hidden.gpus().isEmpty()) {
      hosts.forEach(each -> reserved.put(each.node(), hidden));
    }
    Placement placement =
        JobOptions.of(asked).needsHardware()
            ? new HardwareLimits(asked, hosts, reserved).map(new int[hosts.size()])
            : HostMapper.map(asked, hosts);
    JobOptions.of(asked).checkShownRanks(placement.size());
    JvmSettings.of(asked).check(asked, placement);
    Plugins plugins = PluginLoader.load(cluster.access().plugins());
    Message.Launch launch =
        LaunchFactory.of(plugins, random).create(1, asked, placement, Map.of(), hosts.size());
    RankResources ranks = HostPlan.ofAllRanks(asked, placement, host.topology(), reserved);
    Map<String, String> fromPlugins = plugins.apply(launch.blobs()).variables();
    fromPlugins.replaceAll((name, value) -> "<from a plugin>");
    var settings =
        new HostPlan.HostSettings(
            host.name(),
            host.fabric(),
            cluster.access().iface().filter(name -> !Interfaces.excludes(name)),
            Login.NONE,
            "<port>",
            files,
            runPath);
    List<Map<String, String>> variables = new ArrayList<>();
    Optional<String> warning = Optional.empty();
    for (int app = 0; app < placement.appCount(); app++) {
      int rank = placement.firstRankOf(app);
      HostPlan plan =
          HostPlan.of(launch.spec(), placement, placement.hostOf(rank), host.topology(), hidden);
      var job =
          new HostPlan.JobSettings(
              "<job>", false, 0, "<directory>", plan.isOversubscribed(0), fromPlugins);
      variables.add(shown(plan.variables(settings, job), launch, app, rank));
      warning = warning.isPresent() ? warning : plan.bindingWarning(CpuSet.NONE);
    }
    return new DryRun(placement, ranks.cpus(), ranks.gpus(), variables, warning);
  }

  private static Map<String, String> shown(
      RankVariables variables, Message.Launch launch, int index, int rank) {
    JobSpec spec = launch.spec();
    App app = spec.apps().get(index);
    Map<String, String> all = new TreeMap<>(variables.addedToApp(app));
    all.putAll(variables.ofRank(rank, launch.placement().localRankOf(rank), "<ticket>"));
    Staging.of(spec).ifPresent(_ -> all.put(Staging.VARIABLE, "<stage>"));
    if (spec.has(Feature.TORCH_ENV)) {
      // LaunchFactory has put these among the user's variables.
      all.put("MASTER_ADDR", app.environment().variables().getOrDefault("MASTER_ADDR", ""));
      all.put("MASTER_PORT", "<port>");
      TorchVariables.DEFAULTED.stream()
          .filter(app.environment().variables()::containsKey)
          .forEach(all::remove);
    }
    return all;
  }
}
