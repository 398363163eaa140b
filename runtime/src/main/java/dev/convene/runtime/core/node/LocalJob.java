package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.RankServices;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One job's ranks on this host. It has {@link RankStarts} start them, decides whether each exit is
 * a failure, and reports to its {@link SubtreeJob}.
 *
 * <p>The order of reports:
 *
 * <ol>
 *   <li>{@code Started}, for a spawned job only, when all ranks run.
 *   <li>For each rank: the output in its pipes, as far as credit allows; its failure, if it has
 *       one; then {@code Exited}.
 *   <li>{@code Finished}, once, when {@link Teardown} has seen every process group end or has given
 *       up on it, all output is sent, and the job's directory is removed.
 * </ol>
 *
 * <p>When a rank exits, its sockets are read before the exit is judged, so an abort or a finalize
 * that it has sent counts.
 *
 * <p>A stop that crosses a start reaches that rank when the start ends.
 *
 * <p>Caveat: after {@code Stop} or a failure to start, the remaining ranks are never started, and
 * get no {@code Exited}.
 */
final class LocalJob implements RankStarts.Owner {

  private final RankLauncher launcher;
  private final int job;
  private final JobSpec spec;
  private final Platform platform;
  private final Namespace namespace;
  private final JobReports reports;
  private final Consumer<Message.Report> subtree;
  private final RankFailures failures;
  private final RankStarts starts;
  private final Map<Integer, RankProcess> ranks = new LinkedHashMap<>();
  private final OutputReader stdout;
  private final OutputReader stderr;
  private final InputWriter inputWriter;
  private final Teardown teardown;
  private final LocalInspector inspector;
  private final SharedTopology topology;
  private final Map<Integer, Supplier<ResourceUsage>> usage = new HashMap<>();
  private @Nullable ProgressSigns progress;
  private int running;
  private boolean finished;

  LocalJob(
      RankLauncher launcher,
      Platform platform,
      Namespace namespace,
      MemoryBudget.Account outputMemory,
      JobReports reports,
      Consumer<Message.Report> subtree) {
    this.launcher = launcher;
    this.platform = platform;
    this.namespace = namespace;
    this.reports = reports;
    this.subtree = subtree;
    job = namespace.onHost().launch().job();
    spec = namespace.spec();
    failures = new RankFailures(launcher, reports, spec);
    Clock clock = platform.clock();
    inspector =
        new LocalInspector(
            namespace, ranks, platform.processes(), reports, launcher.isOnCallersHost());
    starts = new RankStarts(launcher, namespace, inspector, clock, this);
    topology = new SharedTopology(launcher, platform);
    Message.Launch launch = namespace.onHost().launch();
    stdout = new OutputReader(launch, StreamName.STDOUT, outputMemory, clock, subtree);
    stderr = new OutputReader(launch, StreamName.STDERR, outputMemory, clock, subtree);
    inputWriter =
        new InputWriter(wantsMore -> subtree.accept(new Message.InputTaken(job, wantsMore)));
    List<OutputReader> readers = List.of(stdout, stderr);
    Survivors survivors =
        new Survivors(ranks.values(), starts, platform, host(), reports, this::leaveBehind);
    teardown =
        new Teardown(
            ranks.values(),
            readers,
            survivors,
            spec.patience().grace(),
            clock,
            reports,
            this::finish);
    starts.begin();
  }

  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  void receive(Message.Down message) {
    if (message instanceof Message.Credit credit) {
      (credit.stream() == StreamName.STDOUT ? stdout : stderr).credit(credit.bytes());
    } else if (message instanceof Message.Inspect inspect) {
      inspect(inspect);
    } else if (message instanceof Message.Input input) {
      inputWriter.offer(input.bytes());
    } else if (message instanceof Message.SendSignal send) {
      signal(send.ranks(), send.signal());
    } else if (message instanceof Message.Stop stop) {
      if (!finished) {
        starts.stop();
        teardown.stop(stop.signal());
        checkAllEnded();
      }
    } else {
      throw message.unexpected();
    }
  }

  private void inspect(Message.Inspect inspect) {
    int host = namespace.onHost().host();
    Consumer<Inspection> answer =
        inspection -> subtree.accept(new Message.Inspected(job, inspect.id(), host, inspection));
    if (!(inspect.request() instanceof InspectRequest.Silent)) {
      inspector.run(inspect.request(), answer);
      return;
    } else if (progress == null) {
      progress = new ProgressSigns(ranks.values(), List.of(stdout, stderr), launcher);
    }
    progress.check(
        () -> answer.accept(Inspection.EMPTY), () -> inspector.run(inspect.request(), answer));
  }

  /** The Head must not restart a job whose ranks exit because of Slurm's signal. */
  void reportSlurmSignal(Signal signal) {
    if (Supervision.of(spec).restarts().max() > 0) {
      subtree.accept(new Message.SignalledBySlurm(job, signal));
    }
  }

  /** Slurm has told the ranks to end. {@link #signalFromSlurm} follows. */
  void endedBySlurm(Signal signal) {
    if (!finished) {
      teardown.leaveToSlurm(signal, spec.has(Feature.GRACE_UNDER_SLURM));
    }
  }

  /** {@code delivered} says that Slurm has sent the signal to every process itself. */
  void signalFromSlurm(Signal signal, boolean delivered) {
    if (!finished) {
      teardown.signalFromSlurm(signal, delivered);
    }
  }

  private void signal(RankSet targets, Signal signal) {
    for (RankProcess rank : ranks.values()) {
      // Once the job has finished here, a late signal or stop has no process to reach.
      if (!finished && targets.contains(rank.number())) {
        rank.child.signal(signal);
      }
    }
    starts.signal(targets, signal);
  }

  @Override
  public int admit(int rank) {
    return namespace.rankState(rank).admit(new Services(rank));
  }

  @Override
  public void failed(JobException cause) {
    reports.failed(RankLauncher.failure(cause, namespace.placement(), namespace.plan().host()));
  }

  @Override
  public void startsEnded() {
    inputWriter.open();
    if (namespace.onHost().launch().parent().isPresent()
        && ranks.size() == namespace.plan().localRanks().length) {
      subtree.accept(new Message.Started(job));
    }
    checkAllEnded();
  }

  @Override
  public void started(RankProcess rank, boolean held, List<Consumer<RankProcess>> deferred) {
    int number = rank.number();
    ranks.put(number, rank);
    running++;
    if (held) {
      inspector.heldAtExec(rank);
    }

    if (spec.has(Feature.STATS)) {
      usage.put(number, rank.child.measure());
    }
    // A hidden rank's errors would be seen nowhere if they are merged into its stdout.
    boolean quoted = spec.streams().merged() && JobOptions.of(spec).hides(number);
    stdout.add(
        number, rank.child.output(StreamName.STDOUT), quoted ? rank.stderrTail::add : bytes -> {});
    stderr.add(number, rank.child.output(StreamName.STDERR), rank.stderrTail::add);
    if (launcher.input(number) == Processes.Input.PIPE) {
      inputWriter.add(rank.child.input());
    }
    launcher.serveSocket(rank);
    launcher.announceDebugPort(rank);
    deferred.forEach(action -> action.accept(rank));
    teardown.started(rank);
  }

  @Override
  public void exited(int number, Exit exit) {
    RankProcess rank = ranks.get(number);
    if (rank == null || !rank.running) {
      return; // It was left behind, and has ended after all.
    }
    String host = host();
    rank.running = false;
    running--;
    if (launcher.input(number) == Processes.Input.PIPE) {
      rank.child.input().close();
    }
    rank.state.catchUp();
    stdout.catchUp(number);
    stderr.catchUp(number);
    Failure failure =
        exit.status() != 0
            ? new Failure.Exited(number, host, exit)
            : rank.state.isUnfinalized() ? new Failure.Unfinalized(number, host) : null;
    // The failure goes first, or a fence would report that the rank ended without entering it.
    if (failure != null) {
      reportFailure(rank, exit, failure);
    }
    rank.state.end();
    RankSet alone = RankSet.of(number);
    RankSet joined = rank.state.hasJoined() ? alone : RankSet.NONE;
    subtree.accept(new Message.Exited(job, Map.of(exit, alone), joined));
    checkAllEnded();
  }

  private void reportFailure(RankProcess rank, Exit exit, Failure failure) {
    boolean unfinished = !rank.state.hasJoined() || rank.state.isUnfinalized();
    if (spec.has(Feature.FAULT_TOLERANT) && unfinished) {
      reports.survived(failure);
    } else {
      reports.failed(failure);
    }
    if (spec.has(Feature.KEEP_GOING)) {
      rank.state.notifyOfDeath(exit);
      failures.tellCause(rank, failure);
    }
  }

  /** Counts the ranks that SIGKILL has not ended yet as killed, since that is how they will end. */
  private void leaveBehind() {
    starts.abandon();
    teardown.stopWaitingForGroups();
    ranks.keySet().forEach(number -> exited(number, Exit.bySignal(Signal.KILL.number())));
    checkAllEnded();
  }

  private String host() {
    return namespace.placement().hostName(namespace.plan().host());
  }

  private void checkAllEnded() {
    if (running == 0 && starts.haveEnded()) {
      teardown.allReaped();
    }
  }

  private void finish() {
    finished = true;
    launcher.releaseSlots();
    if (!usage.isEmpty()) {
      Map<Integer, ResourceUsage> used = new HashMap<>();
      usage.forEach((rank, measured) -> used.put(rank, measured.get()));
      subtree.accept(new Message.UsageReport(job, used));
    }
    OptionalInt unfinalized = reports.unfinalizedRank();
    if (unfinalized.isPresent() && ranks.containsKey(unfinalized.getAsInt())) {
      FinalizeAdvice.give(unfinalized.getAsInt(), launcher, reports);
    }
    killEscaped();
    // The records of crashes are in the job's directory.
    failures.explainEarliest(ranks, cause -> launcher.removeFiles(() -> sendFinished(cause)));
  }

  /**
   * Kills the processes that have left their rank's group, as those under {@code timeout} do, since
   * they would work beside the next attempt. The removal of the job's files is queued behind this.
   */
  private void killEscaped() {
    Restarts restarts = Supervision.of(spec).restarts();
    // A batch's jobs are many, so only those that fail pay for the search.
    boolean passed = !reports.isStopping() && reports.earliestFailure().isEmpty();
    if (restarts.count() == restarts.max() || (restarts.retries() && passed)) {
      return;
    }
    String name = namespace.onHost().name();
    IntConsumer tell =
        count -> {
          if (count > 0) {
            reports.notice(
                NoticeLevel.NORMAL,
                "killed the processes on " + host() + " that had left their rank's process group");
          }
        };
    launcher
        .fileCalls()
        .run(
            "to end the job's processes",
            () -> platform.processes().killMarked("CONVENE_JOB", name),
            tell::accept,
            _ -> {});
  }

  private void sendFinished(Optional<TimedFailure> cause) {
    var turn = new Message.LongestTurn(platform.clock().longestTurn(), host());
    subtree.accept(new Message.Finished(job, cause, turn));
  }

  private final class Services implements RankServices {
    private final int rank;

    Services(int rank) {
      this.rank = rank;
    }

    @Override
    public void topology(TopologyForm form, Consumer<Optional<String>> answer) {
      topology.get(requireNonNull(ranks.get(rank)), form, answer);
    }

    @Override
    public OptionalInt pidOf(int peer) {
      RankProcess process = ranks.get(peer);
      return process != null && process.running
          ? OptionalInt.of(process.child.pid())
          : OptionalInt.empty();
    }

    @Override
    public void directoryOf(int peer, Consumer<Optional<String>> answer) {
      launcher.makeRankDirectory(peer, answer);
    }

    @Override
    public void physicalMemory(Consumer<OptionalLong> answer) {
      launcher.physicalMemory(answer);
    }

    @Override
    public String serverUri() {
      return launcher.serverUri();
    }

    @Override
    public void removeAtEnd(Storage.Cleanup cleanup) {
      launcher.removeAtEnd(cleanup);
    }

    @Override
    public void placeInMpi(Consumer<Optional<Inspection.Place>> answer) {
      inspector.placeInMpi(rank, answer);
    }

    @Override
    public List<String> stderrTail() {
      return ranks.containsKey(rank) ? ranks.get(rank).stderrTail.lines() : List.of();
    }

    @Override
    public boolean print(StreamName stream, byte[] lines) {
      boolean toStdout = stream == StreamName.STDOUT || spec.streams().merged();
      return (toStdout ? stdout : stderr).insert(rank, lines);
    }

    @Override
    public boolean holds(Runnable resume) {
      Consumer<RankProcess> later =
          started -> {
            if (!inspector.holdInInit(rank, resume)) {
              resume.run();
            }
          };
      return starts.defer(rank, later) || inspector.holdInInit(rank, resume);
    }

    @Override
    public void stat(String name, Consumer<Optional<Storage.FileState>> answer) {
      String path = name.startsWith("/") ? name : directory() + "/" + name;
      Workers.Task<Optional<Storage.FileState>> stat = () -> platform.storage().stat(path);
      launcher.fileCalls().run("to monitor it", stat, answer, _ -> answer.accept(Optional.empty()));
    }

    private String directory() {
      return launcher.directoryOf(rank);
    }

    @Override
    public <T> void read(Reading<T> reading, Consumer<T> done, Consumer<JobException> failed) {
      String directory = directory();
      TextFile.Reader files = name -> platform.storage().readNamed(name, directory);
      launcher.fileCalls().run("for a spawn", () -> reading.from(files), done, failed);
    }
  }
}
