package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.RankVariables;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Starts a job's ranks on this host, as their {@link HostPlan} says. The constructor checks all
 * that can be checked, so a job that cannot run starts no rank here.
 */
final class RankLauncher {
  private final HostPlan plan;
  private final JobOnHost onHost;
  private final Storage.TempDir tempDir;
  private final RankVariables variables;

  /** The programs that have a rank here, by their index in the job. */
  private final Map<Integer, Processes.Program> programs = new HashMap<>();

  RankLauncher(
      Message.Launch launch, int host, Node node, JobReports reports, @Nullable HostFiles files)
      throws JobException {
    Platform platform = node.platform;
    CpuSet reserved = launch.reservedOn(node.config.number());
    plan =
        HostPlan.of(launch.spec(), launch.placement(), host, platform.host().topology(), reserved);
    Plugins.Additions additions = node.config.plugins().apply(launch.blobs());
    platform.processes().reserve(plan.cpus().size());
    tempDir = platform.storage().createTempDir();
    boolean oversubscribed = plan.isOversubscribed(node.exchange.runningRanks());
    onHost = new JobOnHost(launch, plan, tempDir.path(), oversubscribed, additions.keys());
    boolean spawned = launch.parent().isPresent();
    var job =
        new HostPlan.JobSettings(
            launch.name(), spawned, tempDir.path(), oversubscribed, additions.variables());
    variables = plan.variables(settings(node), job);
    try {
      prepare(platform, reports, files);
    } catch (JobException e) {
      tempDir.remove();
      throw e;
    }
    if (plan.spec().has(Feature.REPORT_BINDINGS)) {
      reports.notice(NoticeLevel.REQUESTED, plan.describeBindings());
    }
  }

  /**
   * The failure for an error on a host. It names the host, unless the job runs only on the root.
   */
  static Failure failure(JobException cause, Placement placement, int host) {
    Failure failure = cause.failure();
    return placement.node(host) == Tree.ROOT && placement.hostCount() == 1
        ? failure
        : new Failure.Unable(
            failure.status(), "on " + placement.hostName(host) + ": " + failure.message());
  }

  JobOnHost onHost() {
    return onHost;
  }

  Storage.TempDir tempDir() {
    return tempDir;
  }

  Processes.Input input(int rank) {
    Stdin stdin = plan.spec().streams().stdin();
    return !stdin.reaches(rank)
        ? Processes.Input.NOTHING
        : stdin.shared() ? Processes.Input.INHERITED : Processes.Input.PIPE;
  }

  /** Starts a rank. If it is {@code held}, it is left stopped before its first instruction. */
  void start(int rank, int pmiId, boolean held, Processes.Observer observer) {
    Streams streams = plan.spec().streams();
    Map<String, String> own = variables.ofRank(rank, String.valueOf(pmiId));
    var options =
        new Processes.StartOptions(
            rank, own, input(rank), streams.pty(), streams.merged(), plan.cpusOf(rank), held);
    requireNonNull(programs.get(plan.placement().appOf(rank))).start(options, observer);
  }

  private static HostPlan.HostSettings settings(Node node) {
    Host host = node.platform.host();
    return new HostPlan.HostSettings(
        host.name(),
        host.fabric(),
        node.config.iface(),
        node.config.login(),
        String.valueOf(node.port),
        node.platform.storage()::read);
  }

  private void prepare(Platform platform, JobReports reports, @Nullable HostFiles files)
      throws JobException {
    for (int rank : plan.localRanks()) {
      int index = plan.placement().appOf(rank);
      if (!programs.containsKey(index)) {
        App app = plan.spec().apps().get(index);
        Map<String, String> environment =
            variables.ofApp(app, text -> reports.notice(NoticeLevel.DETAIL, text));
        IntelPmiLibrary.addVariable(environment, platform.storage(), tempDir);
        if (files != null) {
          files.addVariables(environment, tempDir);
        }
        var program =
            new Processes.ProgramSpec(
                app.command(), environment, app.directory(), app.searchPath(), plan.limits());
        programs.put(index, platform.processes().prepare(program));
      }
    }
  }
}
