package dev.convene.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.SubmittedJob;
import dev.convene.runtime.core.tool.ToolServer;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Runs a real {@link ToolServer} in a simulated pool of two hosts with four slots each. The tool is
 * the only rank of job 1, since a simulated process must be a rank. It checks that every job ends
 * and that nothing is left behind.
 */
public final class ToolSimulation {
  private final SimClock clock;
  private final SimCluster cluster;
  private final List<String> notices = new ArrayList<>();
  private final List<JobResult> results = new ArrayList<>();
  private SimProcess.Program ranks = process -> 0;
  private Head head;
  private SimProcess tool;
  private ToolServer server;
  private SimSocket fromLauncher;
  private int port;
  private boolean finished;

  public ToolSimulation(long seed) {
    clock = new SimClock(seed);
    cluster = new SimCluster(clock);
    cluster.tree = new Tree(2, 1);
    cluster.shared = true;
  }

  /** Sets what the ranks of all other jobs do. */
  public ToolSimulation ranks(SimProcess.Program program) {
    ranks = program;
    return this;
  }

  /** Runs the tool's code, which calls the methods below and must reach its end. */
  public void run(Runnable program) {
    assertThat(tryRun(program)).as("the tool has reached its end").isTrue();
  }

  /** Returns false if the tool was killed first, as it is when it signals its own job. */
  public boolean tryRun(Runnable program) {
    SimProcess.Program all =
        process -> {
          if (process.job() != 1) {
            return ranks.run(process);
          }
          tool = process;
          startServer();
          program.run();
          finished = true;
          return 0;
        };
    Runnable pool =
        () -> {
          head = cluster.start(all);
          head.submit(spec(1), new JobObserver() {}, result -> {});
          clock.run(Duration.ofHours(1));
        };
    CompletableFuture.runAsync(pool, Thread::startVirtualThread)
        .orTimeout(10, TimeUnit.MINUTES)
        .join();
    assertThat(head.snapshot().jobs()).isEmpty();

    cluster.assertNothingIsLeft();
    return finished;
  }

  public static JobSpec spec(int size) {
    Environment none = Environment.inheriting(Map.of());
    App app =
        new App(
            List.of("app"),
            OptionalInt.of(size),
            none,
            "/work",
            List.of(),
            List.of(),
            Optional.empty());
    return JobSpec.of("app").apps(List.of(app));
  }

  public ToolServer server() {
    return server;
  }

  public SimProcess process() {
    return tool;
  }

  /** What the pool has told its user. */
  public List<String> notices() {
    return notices;
  }

  /** The results of all jobs but the tool itself, in the order of their ends. */
  public List<JobResult> results() {
    return results;
  }

  public SimSocket connect() {
    return tool.connect(port);
  }

  /** Connects, and sends a tool's handshake. */
  public SimPmix attach() {
    return SimPmix.tool(connect());
  }

  /** The tool's end of the connection that the server makes to a parent tool. */
  public SimSocket accept() {
    await(() -> fromLauncher != null);
    return fromLauncher;
  }

  /** Starts a job that is no tool's, and returns its name. */
  public String submit(JobSpec spec, JobObserver observer) {
    return head.nameOf(head.submit(spec, observer, results::add).id());
  }

  /** Lets simulated time pass until the condition holds. */
  public void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      tool.sleep(Duration.ofMillis(10));
    }
  }

  private void startServer() {
    ToolServer.Submitter submitter =
        (spec, observer, done) -> {
          // A fuzzed spawn of thousands of ranks would be slow, but no bug.
          JobSpec bounded = spec.layout(spec.layout().strict());
          // As in a real pool, the Head takes the job in a later turn.
          SubmittedJob[] family = new SubmittedJob[1];
          clock.soon(() -> family[0] = head.submit(bounded, observer, done.andThen(results::add)));
          return () ->
              clock.soon(() -> family[0].cancel(new Failure.Cancelled(Signal.TERM), Signal.TERM));
        };
    tool.host().connectTo(() -> fromLauncher = new SimSocket(clock, tool));
    server =
        new ToolServer(
            tool.host().platform(), head, submitter, Map.of("POOL", "1"), "/work", notices::add);
    String uri = server.listen();
    port = Integer.parseInt(uri.substring(uri.lastIndexOf(':') + 1));
  }
}
