package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.core.head.SubmittedJob;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Runs one job on the real Head, Nodes, Exchange and wire protocols, over simulated hosts. Whatever
 * the ranks do, it checks that the job ends, that each rank is reported once, that no output is
 * lost, reordered or piled up, and that nothing is left behind. The core's own {@code assert}s
 * check credit, slots and fences, so it refuses to run without them.
 */
public final class Simulation {
  /** The window, and the unfinished line and last read that may overshoot it. */
  private static final int MAX_UNCONSUMED = (1 << 20) + (17 << 20);

  private final SimClock clock;

  private record Name(int job, int rank) {}

  private final Map<Name, Exit> exits = new HashMap<>();
  private final Map<Duration, List<JobSpec>> later = new TreeMap<>();
  private final List<JobResult> laterResults = new ArrayList<>();
  private final Map<StreamName, Map<Name, StringBuilder>> text = new EnumMap<>(StreamName.class);
  private final List<String> frames = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();
  private final List<String> progress = new ArrayList<>();
  private final List<Duration> noticeTimes = new ArrayList<>();
  private final List<Consumer<SubmittedJob>> interventions = new ArrayList<>();
  private JobSpec spec =
      JobSpec.of("app")
          .apps(
              List.of(
                  new App(
                      List.of("app"),
                      OptionalInt.empty(),
                      Environment.inheriting(Map.of()),
                      "/work",
                      List.of(),
                      List.of(),
                      Optional.empty())));
  private final SimCluster cluster;
  private List<String> input = List.of();
  private Consumer<Runnable> reader = Runnable::run;
  private boolean logs;
  private long unconsumed;
  private long mostUnconsumed;
  private final List<JobResult> failedAttempts = new ArrayList<>();
  private Duration lastPlacedAt = Duration.ZERO;
  private JobResult result;
  private Head head;
  private Duration duration;

  public Simulation(long seed) {
    assertThat(Head.class.desiredAssertionStatus()).as("assertions are on (java -ea)").isTrue();
    clock = new SimClock(seed);
    cluster = new SimCluster(clock);
    Stream.of(StreamName.values()).forEach(stream -> text.put(stream, new HashMap<>()));
  }

  public Simulation() {
    this(1);
  }

  public Simulation spec(UnaryOperator<JobSpec> change) {
    spec = change.apply(spec);
    return this;
  }

  public Simulation environment(Map<String, String> variables) {
    return spec(old -> old.eachApp(app -> app.environment(Environment.inheriting(variables))));
  }

  /** {@code a}, {@code b} and so on. The first has the Head. */
  public static String hostName(int node) {
    return node < 26 ? String.valueOf((char) ('a' + node)) : "n" + node;
  }

  public Simulation hosts(int count, int fanOut) {
    cluster.tree = new Tree(count, fanOut);
    cluster.fanOut = fanOut;
    return this;
  }

  /** Makes the pool a lasting one, with this starter. */
  public Simulation lasting(Access.Engine starter) {
    cluster.shared = true;
    cluster.lasting = true;
    cluster.engine = starter;
    return this;
  }

  /** Has restarts wait for lost hosts, as at a rendezvous. */
  public Simulation hostsReturn() {
    cluster.hostsReturn = true;
    return this;
  }

  /** As at a rendezvous: the first hosts listen already, and lost ones may return. */
  public Simulation checkedIn() {
    cluster.checkedIn = true;
    return hostsReturn();
  }

  /** The pool of one job, which can start without these hosts. */
  public Simulation spares(Access.Engine starter, String... hosts) {
    cluster.engine = starter;
    cluster.spares = List.of(hosts);
    return this;
  }

  /** Makes the starter fail on a host. */
  public Simulation unreachable(String host) {
    cluster.unreachable.add(host);
    return this;
  }

  /** Starts a host's process without the pool's starter, and returns its address. */
  public String listen(String host) {
    return cluster.listen(host);
  }

  /** Does something to the Head, such as to add a host. */
  public Simulation atHead(Duration time, Consumer<Head> action) {
    clock.after(time, () -> action.accept(head));
    return this;
  }

  public PoolSnapshot snapshot() {
    return head.snapshot();
  }

  /** What the pool has said of its hosts. */
  public List<String> poolNotices() {
    return cluster.poolNotices;
  }

  /** The most links that any Node has had to children at one time. */
  public int mostLinks() {
    return cluster.mostLinks;
  }

  public Simulation mapBy(String how) {
    try {
      spec = spec.layout(new LayoutBuilder().mapBy(how).build());
      return this;
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }

  /** Cuts a host's link to its parent, which each end notices in its own time. */
  public Simulation loseHost(int node, Duration time) {
    clock.after(time, () -> cluster.cut(hostName(node)));
    return this;
  }

  /** Puts the pool in a Slurm job that signals its tasks alone, and has it signal one Node. */
  public Simulation slurmSignal(int node, Duration time, Signal signal) {
    cluster.underSlurm = true;
    clock.after(time, () -> cluster.nodes.get(node).slurmSignals().received(signal));
    return this;
  }

  /** Starts a Node's signal witness, which runs the job's program with a rank below 0. */
  public Simulation startWitness(int node, Duration time) {
    clock.after(time, () -> cluster.nodes.get(node).slurmSignals().startWitness());
    return this;
  }

  /** From this time on, holds the messages between a host and its parent. */
  public Simulation stallLink(int node, Duration time, Duration length) {
    clock.after(time, () -> cluster.stall(node, length));
    return this;
  }

  /** Makes each call on a host's file take so long. */
  public Simulation stallFile(int node, String path, Duration length) {
    cluster.stalls.files.put(hostName(node) + ":" + path, length);
    return this;
  }

  /** Makes the exec of one rank of the first job take so long. */
  public Simulation stallExec(int rank, Duration length, boolean killable) {
    cluster.stalls.execs.put(rank, new Stalls.Exec(length, killable));
    return this;
  }

  public Simulation slowStacks(Duration time) {
    cluster.stalls.stacks = time;
    return this;
  }

  /** Gives each host a memory budget of this size. */
  public Simulation memory(long bytes) {
    cluster.memoryLimit = bytes;
    return this;
  }

  public Simulation events(PoolEvents events) {
    cluster.events = events;
    return this;
  }

  public long peakMemory() {
    return cluster.peakMemory();
  }

  /** The most bytes that have waited on one stalled link. */
  public long mostHeldOnALink() {
    return cluster.mostHeld();
  }

  /** The memory that is still counted. Once all jobs have ended, only lasting names take any. */
  public long usedMemory() {
    return cluster.usedMemory();
  }

  /** When the first notice with this text in it came. */
  public Duration timeOf(String text) {
    return noticeTimes.get(
        notices.indexOf(
            notices.stream().filter(each -> each.contains(text)).findFirst().orElseThrow()));
  }

  /** Hands a message to the Head, as if from the root Node, or to the root as if from the Head. */
  public Simulation inject(Duration time, boolean toHead, Message message) {
    Consumer<Message> receiver = toHead ? cluster::toHead : cluster::toRoot;
    clock.after(time, () -> receiver.accept(message));
    return this;
  }

  public Simulation input(Stdin readers, List<String> pieces) {
    input = pieces;
    return spec(old -> old.streams(old.streams().stdin(readers)));
  }

  /** Lets Nodes share the messages that they would decode, so that a large cluster fits one JVM. */
  public Simulation sharingMessages() {
    cluster.decodes = false;
    return this;
  }

  /** Makes the pool one for many jobs, and submits another. Its ranks run the same program. */
  public Simulation also(Duration time, JobSpec other) {
    cluster.shared = true;
    later.computeIfAbsent(time, key -> new ArrayList<>()).add(other);
    return this;
  }

  /** The results of the jobs of {@link #also}, in the order in which they ended. */
  public List<JobResult> otherResults() {
    return laterResults;
  }

  public Traffic traffic() {
    return cluster.traffic;
  }

  public Simulation file(String path, String content) {
    cluster.files.put(path, content);
    return this;
  }

  public Map<String, String> files() {
    return cluster.files;
  }

  /** Allows for output that ranks log through the server, beside what they write. */
  public Simulation withLogs() {
    logs = true;
    return this;
  }

  /** Lets each rank run for this long before its Node hears that it has started. */
  public Simulation slowStarts(Duration time) {
    return spec(old -> old.variable(SimHost.START_MILLIS, String.valueOf(time.toMillis())));
  }

  public Simulation failExec(int rank) {
    return spec(old -> old.variable(SimHost.EXEC_FAILS + rank, ""));
  }

  /** Every process that was started. */
  public List<SimProcess> processes() {
    return cluster.processes();
  }

  public Simulation withFabric() {
    cluster.fabric = true;
    return this;
  }

  /** Makes the reader of the output take up to so long over each piece. */
  public Simulation slowReader(Duration latency) {
    reader = clock.ordered(latency, Runnable::run);
    return this;
  }

  public Simulation stalledReader() {
    reader = consumed -> {};
    return this;
  }

  public Simulation at(Duration time, Consumer<SubmittedJob> action) {
    interventions.add(run -> clock.after(time, () -> action.accept(run)));
    return this;
  }

  /** Cancels the job, unless it has ended by then. */
  public Simulation cancelAt(Duration time, Failure cause, Signal signal) {
    return at(
        time,
        family -> {
          if (result == null) {
            family.cancel(cause, signal);
          }
        });
  }

  public JobResult run(int ranks, SimProcess.Program program) {

    // The simulation is on a virtual thread too, so turns pass without a context switch.
    CompletableFuture.runAsync(() -> runJob(program, ranks), Thread::startVirtualThread)
        .orTimeout(10, TimeUnit.MINUTES)
        .join();
    assertThat(result).as("the job's result").isNotNull();
    cluster.assertNothingIsLeft();
    assertThat(mostUnconsumed).isLessThanOrEqualTo(MAX_UNCONSUMED);
    assertThat(exits.size()).isLessThanOrEqualTo(cluster.processes().size());
    for (SimProcess process : cluster.processes()) {
      boolean cutOff = cluster.isCutOff(process);
      Name name = new Name(process.job(), process.rank());
      boolean reported = process.rank() >= 0 && !cutOff && !process.wasKilledInExec();
      if (reported || exits.containsKey(name)) {
        assertThat(exits.get(name)).isEqualTo(process.exit());
      }
      text.forEach(
          (stream, byRank) -> {
            String seen = byRank.getOrDefault(name, new StringBuilder()).toString();
            String written = process.written(stream);
            assertThat(
                    (result.outputAbandoned() || cutOff)
                        ? written.startsWith(seen)
                        : logs ? seen.contains(written) : written.equals(seen))
                .as("the %s of rank %d is whole", stream, process.rank())
                .isTrue();
          });
    }
    return result;
  }

  /** Runs ranks that join by PMIx, do this and finalize. */
  public void succeeds(int ranks, BiConsumer<SimProcess, SimPmix> program) {
    SimProcess.Program whole =
        process -> {
          SimPmix pmix = new SimPmix(process);
          program.accept(process, pmix);
          return pmix.finish();
        };
    assertThat(run(ranks, whole).failure()).isEmpty();
  }

  /** The results of the attempts after which the job was to be restarted. */
  public List<JobResult> failedAttempts() {
    return failedAttempts;
  }

  /** When the latest attempt at the first job was placed. */
  public Duration lastPlacedAt() {
    return lastPlacedAt;
  }

  public List<String> notices() {
    return notices;
  }

  /** The texts of the status line. */
  public List<String> progress() {
    return progress;
  }

  /** The pieces in which output came. */
  public List<String> frames() {
    return frames;
  }

  public long mostUnconsumed() {
    return mostUnconsumed;
  }

  public Duration duration() {
    return duration;
  }

  private final class Watcher implements JobObserver {
    private final boolean isFirst;
    private int job;

    Watcher(boolean isFirst) {
      this.isFirst = isFirst;
    }

    /** Each attempt has a job number of its own. */
    @Override
    @SuppressWarnings("ReferenceEquality") // Two jobs may have equal placements.
    public void placed(Placement placement) {
      job =
          head.launched().stream()
              .filter(each -> each.placement() == placement)
              .findFirst()
              .orElseThrow()
              .job();
      lastPlacedAt = isFirst ? clock.now() : lastPlacedAt;
    }

    @Override
    public void restarting(JobResult failed, Runnable proceed) {
      failedAttempts.add(failed);
      reader.accept(proceed);
    }

    @Override
    public JobObserver spawned(int id) {
      return new Watcher(false);
    }

    @Override
    public void output(Output output, Runnable consumed) {
      assertThat(result == null || !later.isEmpty())
          .as("no result before the last output")
          .isTrue();
      String frame = new String(output.bytes(), UTF_8);
      frames.add(frame);
      text.get(output.stream())
          .computeIfAbsent(new Name(job, output.rank()), rank -> new StringBuilder())
          .append(frame);
      unconsumed += frame.length();
      mostUnconsumed = Math.max(mostUnconsumed, unconsumed);
      reader.accept(
          () -> {
            unconsumed -= frame.length();
            consumed.run();
          });
    }

    @Override
    public void input(Intake intake) {
      offer(intake, 0);
    }

    private void offer(Intake intake, int piece) {
      intake.offer(
          (piece < input.size() ? input.get(piece) : "").getBytes(UTF_8),
          wantsMore -> {
            if (wantsMore) {
              offer(intake, piece + 1);
            }
          });
    }

    @Override
    public void exited(int rank, Exit exit) {
      assertThat(exits.put(new Name(job, rank), exit))
          .as("an earlier report of rank %d", rank)
          .isNull();
    }

    @Override
    public void notice(String notice) {
      notices.add(notice);
      noticeTimes.add(clock.now());
    }

    @Override
    public void progress(String text) {
      progress.add(text);
    }

    @Override
    public void answer(String text) {
      notice(text);
    }
  }

  private void runJob(SimProcess.Program program, int ranks) {
    head = cluster.start(program);
    SubmittedJob run = submit(spec.ranks(ranks), true, this::finished);
    later.forEach(
        (time, specs) ->
            clock.after(
                time, () -> specs.forEach(other -> submit(other, false, laterResults::add))));
    interventions.forEach(intervention -> intervention.accept(run));
    clock.run(Duration.ofHours(1));
    assertThat(laterResults).hasSize(later.values().stream().mapToInt(List::size).sum());
    assertThat(head.snapshot().jobs()).isEmpty();
    assertThat(head.snapshot().hosts())
        .as("slots that were given back")
        .allMatch(host -> host.busy() == 0);
  }

  private SubmittedJob submit(JobSpec job, boolean isFirst, Consumer<JobResult> done) {
    Watcher watcher = new Watcher(isFirst);
    return head.submit(
        job,
        watcher,
        outcome -> {
          if (cluster.shared && outcome.failure().orElse(null) instanceof Failure.HostLost) {
            assertThat(cluster.processes())
                .as("the ranks of a job that has its result")
                .filteredOn(rank -> rank.job() == watcher.job && cluster.isReachable(rank))
                .allMatch(SimProcess::isCleanedUp);
          }
          done.accept(outcome);
        });
  }

  private void finished(JobResult outcome) {
    assertThat(result).as("an earlier result").isNull();
    result = outcome;
    duration = clock.now();
  }
}
