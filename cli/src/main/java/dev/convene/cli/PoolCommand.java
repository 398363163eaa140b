package dev.convene.cli;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.PoolLog;
import dev.convene.cli.format.PoolReport;
import dev.convene.cli.format.Table;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.launch.RendezvousOptions;
import dev.convene.cli.launch.StarterOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolProcess;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.RendezvousNode;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * {@code convene pool start|stop|status|log|grow|join|drain|wait}. {@code serve} has its own
 * package.
 */
final class PoolCommand {
  private static final String DEFAULT = "default";

  private PoolCommand() {}

  /** The error for an unknown action, or the wrong number of operands. */
  static JobException badUsage(CommandLine line) {
    List<String> operands = line.operands();
    return new JobException(
        operands.isEmpty() || operands.size() > 2
            ? "usage: convene pool start|stop|status|log|grow|join|drain|wait|serve [NAME]"
            : "pool needs start, stop, status, log, grow, join, drain, wait or serve, not "
                + RawText.quoted(operands.getFirst()));
  }

  private static Optional<String> name(CommandLine line) throws JobException {
    if (line.operands().size() > 2) {
      throw badUsage(line);
    }
    return line.operands().stream().skip(1).findFirst();
  }

  static int start(CommandLine line) throws JobException {
    String name = name(line).orElse(DEFAULT);
    Caller caller = line.caller();
    Consumer<String> say = sayer(line);
    line.warnings(say);
    Cluster cluster = ParsedJob.cluster(line, say);
    PoolProcess.start(
        StarterOptions.launcher(),
        new PoolProcess.Config(
            name,
            cluster,
            caller.environment(),
            caller.directory(),
            ParsedJob.toolAccess(line),
            RendezvousOptions.ofPool(line, cluster.access())),
        say);
    PoolSnapshot pool = snapshotOf(name);
    List<String> lost =
        pool.status().hosts().stream()
            .filter(PoolStatus.HostStatus::lost)
            .map(PoolStatus.HostStatus::name)
            .toList();
    String ready = "the pool " + RawText.quoted(name) + " is ready, with " + size(pool);
    if (lost.isEmpty()) {
      say.accept(ready);
    } else {
      StandardStreams.sayNow(ready + ", but without " + String.join(", ", lost));
    }
    return 0;
  }

  /** Fails if any host does not join. The others stay in the pool. */
  static int grow(CommandLine line) throws JobException {
    String name = name(line).orElse(DEFAULT);
    Consumer<String> say = sayer(line);
    if (line.all().last(Option.HOSTS, Option.HOSTFILE).isEmpty()) {
      throw new JobException("name the hosts to add, with -H or --hostfile");
    }
    List<HostEntry> hosts = ParsedJob.hosts(line, say);
    try (RemotePool pool = connect(name)) {
      Growth growth = PoolBackend.await(pool.grow(hosts));
      growth
          .present()
          .forEach(
              host -> say.accept("host " + host + " is in the pool already, and keeps its slots"));
      growth.failures().forEach(StandardStreams::sayNow);
      say.accept(
          "the pool " + RawText.quoted(name) + " has " + size(PoolBackend.await(pool.snapshot())));
      return growth.failures().isEmpty() ? 0 : Failure.CANNOT;
    }
  }

  /** Returns when the pool has stopped, or this host is drained. */
  static int join(CommandLine line) throws JobException {
    new RendezvousNode(
            RendezvousOptions.required(line),
            StarterOptions.withoutStarter(line),
            line.caller(),
            sayer(line))
        .servePool(name(line), line.all().count(Option.DEFAULT_SLOTS));
    return 0;
  }

  static int drain(CommandLine line) throws JobException {
    List<String> operands = line.operands();
    if (operands.size() < 3) {
      throw new JobException("usage: convene pool drain NAME HOST...");
    }
    try (RemotePool pool = connect(operands.get(1))) {
      for (String host : PoolBackend.await(pool.drain(operands.subList(2, operands.size())))) {
        sayer(line).accept("host " + host + " gets no new jobs, and leaves when no job needs it");
      }
    }
    return 0;
  }

  /** Returns the status of the first of the jobs that has failed, once all of them have ended. */
  static int await(CommandLine line) throws JobException {
    List<String> jobs = line.operands().subList(1, line.operands().size());
    if (jobs.isEmpty()) {
      throw new JobException("usage: convene pool wait JOB..., with ids that --detach has printed");
    }
    Map<String, RemotePool> pools = new HashMap<>();
    try {
      // Ask for all at once, so that no result is forgotten during the wait for another.
      List<CompletableFuture<JobResult>> results = new ArrayList<>();
      for (String job : jobs) {
        String[] parts = job.split("\\.", 2);
        if (parts.length < 2 || Ranges.number(parts[1]) < 1) {
          throw new JobException(
              RawText.quoted(job) + " is not the id of a detached job, such as lab.2");
        } else if (!pools.containsKey(parts[0])) {
          pools.put(parts[0], connect(parts[0]));
        }
        results.add(requireNonNull(pools.get(parts[0])).awaitDetached(Ranges.number(parts[1])));
      }
      int status = 0;
      for (int at = 0; at < jobs.size(); at++) {
        Failure failure = failureOf(results.get(at)).orElse(null);
        if (failure != null) {
          StandardStreams.sayNow(jobs.get(at) + ": " + failure.message());
          status = status == 0 ? failure.status() : status;
        }
      }
      return status;
    } finally {
      pools.values().forEach(RemotePool::close);
    }
  }

  private static Optional<Failure> failureOf(CompletableFuture<JobResult> result) {
    try {
      return PoolBackend.await(result).failure();
    } catch (JobException unknown) {
      return Optional.of(unknown.failure());
    }
  }

  /** With no name, stops the only pool, or else the default one. */
  static int stop(CommandLine line) throws JobException {
    Optional<String> name = name(line);
    List<String> running = name.isPresent() ? List.of() : RunningPools.lasting();
    if (running.size() > 1 && !running.contains(DEFAULT)) {
      throw new JobException("say which pool to stop: " + String.join(", ", running));
    }
    try (RemotePool pool =
        connect(name.orElse(running.size() == 1 ? running.getFirst() : DEFAULT))) {
      pool.stop();
    }
    return 0;
  }

  /** With no name, shows every pool. */
  static int status(CommandLine line) throws JobException {
    Optional<String> name = name(line);
    List<String> running = name.isPresent() ? List.of() : RunningPools.lasting();
    for (String each : running.isEmpty() ? List.of(name.orElse(DEFAULT)) : running) {
      new PoolReport(each, snapshotOf(each)).print(line.all().has(Option.JSON));
    }
    return 0;
  }

  static int log(CommandLine line) throws JobException {
    PoolLog.print(name(line).orElse(DEFAULT), line.caller(), line.all().has(Option.JSON));
    return 0;
  }

  private static RemotePool connect(String name) throws JobException {
    return RunningPools.connect(name).reportingSilence();
  }

  private static Consumer<String> sayer(CommandLine line) {
    return line.all().has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
  }

  private static String size(PoolSnapshot pool) {
    long up =
        pool.hosts().stream().filter(host -> host.state() == PoolSnapshot.HostState.UP).count();
    return Table.count(pool.status().slots(), "slot") + " on " + Table.count(up, "host");
  }

  private static PoolSnapshot snapshotOf(String name) throws JobException {
    try (RemotePool pool = connect(name)) {
      return PoolBackend.await(pool.snapshot());
    }
  }
}
