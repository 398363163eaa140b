package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.core.pmi.Acceptor;
import dev.convene.runtime.core.stage.StageTransfer;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.job.options.WatchdogLimits;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.RankVariables;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.Reserved;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts a job's ranks on this host, as their {@link HostPlan} says. The constructor and {@link
 * #prepare} check all that can be checked, so a job that cannot run starts no rank here.
 */
final class RankLauncher {
  private final HostPlan plan;
  private final Reserved reserved;

  /** The slot number of each rank, by local rank. */
  private final int[] slots;

  private final JobOnHost onHost;
  private final Node node;
  private final JobReports reports;
  private final FileCalls fileCalls;
  private final @Nullable HostFiles files;
  private final @Nullable StageTransfer stage;
  private final Map<String, String> fromPlugins;

  /** Only the job's file calls use it, and they run one at a time. */
  private Storage.@Nullable TempDir tempDir;

  private @Nullable Prepared prepared;

  /**
   * What a worker has found out.
   *
   * @param programs those that have a rank here, by their index in the job
   * @param details what {@code --verbose} shows of it
   * @param notices what every user is told of it
   */
  private record Prepared(
      String directory,
      RankVariables variables,
      Map<Integer, Processes.Program> programs,
      List<String> details,
      List<String> notices,
      Optional<String> warning,
      ExitCauses exitCauses,
      @Nullable Backtraces backtraces,
      @Nullable JvmRanks jvmRanks) {}

  RankLauncher(
      Message.Launch launch,
      int host,
      Node node,
      JobReports reports,
      FileCalls fileCalls,
      @Nullable HostFiles files,
      @Nullable StageTransfer stage)
      throws JobException {
    this.node = node;
    this.reports = reports;
    this.fileCalls = fileCalls;
    this.files = files;
    this.stage = stage;
    Platform platform = node.platform;
    reserved = launch.reservedOn(node.config.number());
    plan = HostPlan.of(launch.spec(), launch.placement(), host, node.topology(), reserved);
    Plugins.Additions additions = node.config.plugins().apply(launch.blobs());
    fromPlugins = additions.variables();
    platform.processes().reserve(plan.cpus().size());
    boolean oversubscribed = plan.isOversubscribed(node.exchange.runningRanks());
    onHost = new JobOnHost(launch, plan, oversubscribed, additions.keys());
    slots = node.slots.take(plan.cpus().size());
  }

  /**
   * Makes the job's directory, reads its parameter files and finds its programs, on a worker. It
   * first waits for the files that the job stages.
   */
  void prepare(Runnable done, Consumer<JobException> failed) {
    if (stage == null) {
      prepareNow(done, failed);
    } else {
      stage.whenCopied(() -> prepareNow(done, failed), failed);
    }
  }

  private void prepareNow(Runnable done, Consumer<JobException> failed) {
    fileCalls.run(
        "to start the job",
        this::prepareFiles,
        result -> {
          prepared = result;
          result.details().forEach(text -> reports.notice(NoticeLevel.DETAIL, text));
          result.notices().forEach(text -> reports.notice(NoticeLevel.NORMAL, text));
          if (stage != null) {
            stage
                .folder()
                .warning(plan.placement().hostName(plan.host()))
                .ifPresent(text -> reports.notice(NoticeLevel.STAGING, text));
          }
          result.warning().ifPresent(text -> reports.notice(NoticeLevel.PINNING, text));
          if (plan.spec().has(Feature.REPORT_BINDINGS)) {
            reports.notice(NoticeLevel.REQUESTED, plan.describeBindings());
          }
          done.run();
        },
        failed);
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

  FileCalls fileCalls() {
    return fileCalls;
  }

  /** The job's temporary directory. */
  String directory() {
    return requireNonNull(prepared).directory();
  }

  /** Makes a rank's own directory in the job's. The answer is empty if that fails. */
  void makeRankDirectory(int rank, Consumer<Optional<String>> answer) {
    String name = String.valueOf(rank);
    Workers.Task<Optional<String>> make =
        () -> tempDir == null ? Optional.empty() : tempDir.subdirectory(name);
    fileCalls.run("to make a rank's directory", make, answer, _ -> answer.accept(Optional.empty()));
  }

  /** Answers with the host's physical memory in bytes, if Linux tells it. */
  void physicalMemory(Consumer<OptionalLong> answer) {
    Workers.Task<OptionalLong> read = node.platform.storage()::physicalMemory;
    fileCalls.run("for the host's memory", read, answer, _ -> answer.accept(OptionalLong.empty()));
  }

  /** The answer is empty before the job's directory is made, and if the file is gone. */
  void statHeartbeatFile(Consumer<Optional<Storage.FileState>> answer) {
    if (prepared == null) {
      answer.accept(Optional.empty());
      return;
    }
    String path = heartbeatFile(prepared.directory());
    fileCalls.run(
        "for the watchdog",
        () -> node.platform.storage().stat(path),
        answer,
        _ -> answer.accept(Optional.empty()));
  }

  private static String heartbeatFile(String directory) {
    return directory + "/heartbeat";
  }

  /** The address of the ranks' PMIx server. */
  String serverUri() {
    return RankVariables.serverUri(String.valueOf(node.port));
  }

  /** Registers a path to be removed with the job's directory. */
  void removeAtEnd(Storage.Cleanup cleanup) {
    Workers.Task<Boolean> register =
        () -> {
          if (tempDir != null) {
            tempDir.register(cleanup);
          }
          return true;
        };
    fileCalls.run("to note what to remove", register, _ -> {}, _ -> {});
  }

  /** Frees the ranks' slot numbers. Call it once, when they have all ended. */
  void releaseSlots() {
    node.slots.release(slots);
  }

  /** Removes the job's directory. {@code then} runs when that is done, or has been given up. */
  void removeFiles(Runnable then) {
    fileCalls.remove(
        () -> {
          if (tempDir != null) {
            tempDir.remove();
            tempDir = null;
          }
          if (stage != null) {
            stage.folder().remove();
          }
        },
        then);
  }

  ExitCauses exitCauses() {
    return requireNonNull(prepared).exitCauses();
  }

  StderrTail newStderrTail() {
    return new StderrTail(Math.max(slots.length, node.exchange.runningRanks()));
  }

  Processes.Program programOf(int rank) {
    JvmRanks jvmRanks = requireNonNull(prepared).jvmRanks();
    Processes.Program own = jvmRanks == null ? null : jvmRanks.programOf(rank);
    return own != null
        ? own
        : requireNonNull(prepared.programs().get(plan.placement().appOf(rank)));
  }

  /** Tells the user where a started rank waits for a debugger, if it does. */
  void announceDebugPort(RankProcess rank) {
    JvmRanks jvmRanks = requireNonNull(prepared).jvmRanks();
    if (jvmRanks != null) {
      jvmRanks.announce(rank, isOnCallersHost(), reports);
    }
  }

  /** The working directory of a rank that has been started. */
  String directoryOf(int rank) {
    int index = plan.placement().appOf(rank);
    return stage == null
        ? plan.spec().apps().get(index).directory()
        : stage.folder().directoryOf(index);
  }

  boolean isOnCallersHost() {
    return node.config.login().onCallersHost();
  }

  Processes.Input input(int rank) {
    Stdin stdin = plan.spec().streams().stdin();
    return !stdin.reaches(rank)
        ? Processes.Input.NOTHING
        : stdin.shared() ? Processes.Input.INHERITED : Processes.Input.PIPE;
  }

  /** Starts a rank. If it is {@code held}, it is left stopped before its first instruction. */
  Processes.Start start(int rank, int pmiId, boolean held, Processes.Observer observer) {
    Streams streams = plan.spec().streams();
    Map<String, String> own =
        requireNonNull(prepared)
            .variables()
            .ofRank(rank, slots[plan.placement().localRankOf(rank)], String.valueOf(pmiId));
    if (prepared.backtraces() != null) {
      prepared.backtraces().addOwnVariable(rank, own);
    }
    var options =
        new Processes.StartOptions(
            rank,
            own,
            input(rank),
            streams.pty(),
            streams.merged(),
            plan.cpusOf(rank),
            plan.memoryOf(rank),
            held,
            plan.spec().has(Feature.PMI_FD) ? Optional.of("PMI_FD") : Optional.empty());
    return programOf(rank).start(options, observer);
  }

  /** Serves PMI on the socket that a rank has inherited, if it has one. */
  void serveSocket(RankProcess rank) {
    Optional<Connection> socket = rank.child.socket();
    if (socket.isPresent()) {
      Acceptor.serveInherited(socket.get(), node.exchange, rank.state);
    }
  }

  private HostPlan.HostSettings hostSettings() {
    Host host = node.platform.host();
    return new HostPlan.HostSettings(
        host.name(),
        host.fabric(),
        node.config.iface(),
        node.config.login(),
        String.valueOf(node.port),
        node.platform.storage()::read,
        node.platform.storage()::runPath);
  }

  private Prepared prepareFiles() throws JobException {
    Platform platform = node.platform;
    Storage.TempDir directory = platform.storage().createTempDir();
    tempDir = directory;
    boolean spawned = onHost.launch().parent().isPresent();
    var job =
        new HostPlan.JobSettings(
            onHost.name(),
            spawned,
            onHost.launch().offsets().firstNodeRank(node.config.number()),
            directory.path(),
            onHost.oversubscribed(),
            fromPlugins);
    RankVariables variables = plan.variables(hostSettings(), job);
    Map<Integer, Processes.Program> programs = new HashMap<>();
    List<String> details = new ArrayList<>();
    boolean watched = Supervision.of(plan.spec()).watchdog().isOn();
    if (watched) {
      // Python's os.utime and C's utimes need a file that exists.
      platform.storage().write(heartbeatFile(directory.path()), false, new byte[0]);
    }
    List<String> notices = new ArrayList<>();
    Backtraces backtraces =
        plan.spec().has(Feature.BACKTRACE) ? new Backtraces(platform.storage(), directory) : null;
    JvmRanks jvmRanks =
        JvmSettings.hasJvmProgram(plan.spec())
            ? new JvmRanks(onHost.launch(), platform, directory.path())
            : null;
    for (int rank : plan.localRanks()) {
      int index = plan.placement().appOf(rank);
      if (!programs.containsKey(index)) {
        App given = plan.spec().apps().get(index);
        if (plan.spec().has(Feature.MAKE_DIRECTORY)) {
          int mode = 0777 & ~plan.spec().limits().umask().orElse(0);
          platform.storage().makeDirectories(given.directory(), mode);
        }
        App app = stage == null ? given : stage.folder().localApp(given, index);
        Map<String, String> environment = variables.ofApp(app, details::add);
        IntelPmiLibrary.addVariable(environment, platform.storage(), directory);
        if (watched) {
          environment.put(WatchdogLimits.HEARTBEAT_VARIABLE, heartbeatFile(directory.path()));
        }
        if (files != null) {
          files.addVariables(environment, directory);
        }
        if (backtraces != null) {
          backtraces.addVariables(environment);
        }
        var program =
            new Processes.ProgramSpec(
                app.command(),
                environment,
                app.directory(),
                app.searchPath(),
                plan.limits(node.config.login()));
        Processes.Program found =
            jvmRanks != null && JvmSettings.isJvmProgram(app.command().getFirst())
                ? jvmRanks.prepare(index, program, plan.localRanks())
                : platform.processes().prepare(program);
        programs.put(index, found);
        if (backtraces != null && rank == plan.placement().firstRankOf(index)) {
          backtraces.warning(found.path()).ifPresent(notices::add);
        }
      }
    }
    return new Prepared(
        directory.path(),
        variables,
        programs,
        details,
        notices,
        plan.bindingWarning(reserved.cpus()),
        new ExitCauses(platform, node.oomKills, backtraces, jvmRanks),
        backtraces,
        jvmRanks);
  }
}
