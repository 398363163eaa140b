package dev.convene.runtime.core.node;

import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.plan.placement.CpuBinder;
import dev.convene.runtime.plan.placement.Topology;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What a Node would give a job's ranks, found out with nothing started. */
public final class Preview {
  private Preview() {}

  /**
   * The variables that Convene would set for a rank. Words in angle brackets stand for what only a
   * run decides.
   */
  public static Map<String, String> variables(
      Message.Launch launch, int rank, Platform platform, NodeConfig config) throws JobException {
    JobSpec spec = launch.spec();
    int host = launch.placement().hostOf(rank);
    Topology topology = platform.host().topology();
    List<CpuSet> cpus = CpuBinder.bind(spec, launch.placement(), host, topology);
    var resources =
        new JobOnHost.Resources(
            "<folder>", RankLauncher.isCrowded(cpus, topology), topology, cpus, Map.of());
    JobOnHost onHost =
        new JobOnHost(
            new Message.Launch(
                launch.job(),
                "<job>",
                spec,
                launch.placement(),
                Map.of(),
                Map.of(),
                Optional.empty()),
            host,
            resources);
    App app = spec.apps().get(launch.placement().appOf(rank));
    Map<String, String> users = app.environment().variables();

    Map<String, String> gifts =
        new LinkedHashMap<>(config.plugins().apply(launch.blobs()).variables());
    gifts.replaceAll((name, value) -> "<from a plugin>");
    RankVariables own = new RankVariables(onHost, spec, "<port>");
    Map<String, String> all =
        new TreeMap<>(
            own.shared(
                new MpiTuning(onHost, spec.has(Feature.HINTS), platform, config.iface(), gifts)
                    .variables(users, app.directory(), text -> {})));
    all.putAll(own.own(rank, "<ticket>"));
    if (spec.has(Feature.TORCH_ENV)) {
      all.put("MASTER_ADDR", users.getOrDefault("MASTER_ADDR", ""));
      all.put("MASTER_PORT", "<port>");
    }
    return all;
  }
}
