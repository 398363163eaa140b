package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.RankServices;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Limits.Resource;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.CpuBinder;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is needed to start a job's ranks on this host. All that can be checked is checked
 * when this is made, so that a job that cannot run starts no rank here.
 */
final class RankLauncher {
  private final Message.Launch launch;
  private final int node;
  private final Platform platform;
  private final JobOnHost onHost;
  private final Storage.TempDir tempDir;
  private final RankVariables variables;
  private final Map<Integer, Processes.Program> programs = new HashMap<>();

  RankLauncher(
      Message.Launch launch,
      int host,
      NodeContext around,
      JobReports reports,
      @Nullable HostFiles hostFiles)
      throws JobException {
    this.launch = launch;
    node = around.config().number();
    platform = around.platform();
    Topology topology = platform.host().topology();
    Placement placement = launch.placement();
    List<CpuSet> cpus =
        CpuBinder.bind(
            spec(), placement, host, topology.without(launch.reservedOn(node)).orElse(topology));
    Plugins.Additions additions = around.config().plugins().apply(launch.blobs());
    platform.processes().reserve(placement.sizeOn(host));
    tempDir = platform.storage().createTempDir();
    onHost =
        new JobOnHost(
            launch,
            host,
            new JobOnHost.Resources(
                tempDir.path(),
                isCrowded(cpus, topology)
                    || around.exchange().runningRanks() + cpus.size() > topology.quota(),
                topology,
                cpus,
                additions.keys()));
    variables = new RankVariables(onHost, spec(), String.valueOf(around.port()));
    MpiTuning tuning =
        new MpiTuning(
            onHost,
            spec().has(Feature.HINTS),
            platform,
            around.config().iface(),
            additions.variables());
    try {
      for (int rank : placement.ranksOn(host)) {
        if (!programs.containsKey(placement.appOf(rank))) {
          App app = spec().apps().get(placement.appOf(rank));
          Map<String, String> users =
              node == Tree.ROOT
                  ? app.environment().variables()
                  : RemoteEnvironment.adapt(app.environment(), around.config().login());
          users.putAll(
              tuning.variables(
                  users,
                  app.directory(),
                  text -> reports.notice(Message.NoticeLevel.DETAIL, text)));
          if (hostFiles != null) {
            hostFiles.announce(users, tempDir);
          }
          var programSpec =
              new Processes.ProgramSpec(
                  app.command(),
                  variables.shared(users),
                  app.directory(),
                  app.searchPath(),
                  node == Tree.ROOT ? spec().limits() : portable(spec().limits()));
          programs.put(placement.appOf(rank), platform.processes().prepare(programSpec));
        }
      }
    } catch (JobException e) {
      tempDir.remove();
      throw e;
    }
    if (spec().has(Feature.REPORT_BINDINGS)) {
      reports.notice(Message.NoticeLevel.REQUESTED, bindings());
    }
  }

  /** The roster of a job that has no rank here. */
  static JobOnHost elsewhere(Message.Launch launch, Host host) {
    return new JobOnHost(
        launch, -1, new JobOnHost.Resources("", false, host.topology(), List.of(), Map.of()));
  }

  /** Whether ranks must share CPUs, and so should not spin while they wait. */
  static boolean isCrowded(List<CpuSet> cpus, Topology topology) {
    CpuSet bound = CpuSet.union(cpus);
    return cpus.size() > topology.quota()
        || (!cpus.contains(CpuSet.NONE) && cpus.size() > bound.toList().size());
  }

  /** What went wrong, and where, unless that goes without saying. */
  static Failure failure(JobException cause, Placement placement, int host, int node) {
    Failure failure = cause.failure();
    return node == Tree.ROOT && placement.hostCount() == 1
        ? failure
        : new Failure.Unable(
            failure.status(), "on " + placement.hostName(host) + ": " + failure.message());
  }

  Failure failure(JobException cause) {
    return failure(cause, onHost.placement(), onHost.host(), node);
  }

  Processes processes() {
    return platform.processes();
  }

  int job() {
    return launch.job();
  }

  JobSpec spec() {
    return launch.spec();
  }

  JobOnHost roster() {
    return onHost;
  }

  Storage.TempDir scratch() {
    return tempDir;
  }

  /** A file as a rank would see it from where it started. */
  byte[] read(int rank, String name) throws JobException {
    String directory = spec().apps().get(onHost.placement().appOf(rank)).directory();
    return RawText.encode(
        platform
            .storage()
            .read(name.startsWith("/") ? name : directory + "/" + name)
            .orElseThrow(() -> new JobException("cannot read " + RawText.quoted(name))));
  }

  Processes.Input input(int rank) {
    Stdin stdin = spec().streams().stdin();
    return !stdin.reaches(rank)
        ? Processes.Input.NOTHING
        : stdin.shared() ? Processes.Input.INHERITED : Processes.Input.PIPE;
  }

  Processes.Child start(
      RankState rankState, RankServices services, boolean held, Consumer<Exit> exited)
      throws JobException {
    int rank = rankState.rank();
    Streams streams = spec().streams();
    var start =
        new Processes.StartOptions(
            rank,
            variables.own(rank, String.valueOf(rankState.admit(services))),
            input(rank),
            streams.pty(),
            streams.merged(),
            onHost.cpusOf(rank),
            held);
    return requireNonNull(programs.get(onHost.placement().appOf(rank))).start(start, exited);
  }

  private String bindings() {
    Topology topology = onHost.resources().topology();
    StringJoiner lines = new StringJoiner("\n");
    for (int rank : onHost.localRanks()) {
      CpuSet cpus = onHost.cpusOf(rank);
      lines.add(
          "rank "
              + rank
              + " on "
              + onHost.placement().hostNameOf(rank)
              + (cpus.isEmpty()
                  ? " is not bound"
                  : " is bound to CPUs "
                      + cpus
                      + " (package "
                      + topology.indices(Level.PACKAGE, cpus)
                      + ", core "
                      + topology.indices(Level.CORE, cpus)
                      + ")"));
    }
    return lines.toString();
  }

  /**
   * The limits that hold on other hosts too. The rest are a login node's, and would cripple a
   * compute node.
   */
  private static Limits portable(Limits all) {
    Map<Resource, Long> some = new HashMap<>(all.soft());
    some.keySet().retainAll(List.of(Resource.STACK, Resource.CORE, Resource.FILES));
    return new Limits(some, all.umask());
  }
}
