package dev.convene.cli.doctor;

import static dev.convene.cli.doctor.Finding.Check.LOGINS;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.cli.format.Table;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.PoolStatus.HostStatus;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.main.LocalPool;
import dev.convene.runtime.os.Threads;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs {@code convene doctor}. It starts the hosts as a job would, and runs one {@link DoctorRank}
 * on each, so the checks see the limits, variables and mounts that a job's ranks get.
 */
public final class DoctorCommand {
  /** A check that touches a hanging file system never ends. */
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private static final String LOGIN_ADVICE =
      "fix that first; 'convene --verbose -H HOST hostname' shows how a host is started";

  private final CommandLine line;
  private final DoctorReport report = new DoctorReport();
  private final CompletableFuture<Failure> cancelled = new CompletableFuture<>();

  private DoctorCommand(CommandLine line) {
    this.line = line;
  }

  /** Returns 1 if there is a problem, and otherwise 0. */
  public static int run(CommandLine line) throws JobException {
    if (line.operands().size() > 1 || line.operands().contains("")) {
      throw new JobException(
          "usage: convene doctor [OPTIONS] [PROGRAM]; the program is not run, so it takes no arguments");
    }
    line.warnings(StandardStreams::sayNow);
    DoctorCommand doctor = new DoctorCommand(line);
    doctor.examine(ParsedJob.cluster(line, StandardStreams::sayNow));
    doctor.report.print(line.all().has(Option.JSON));
    return doctor.report.hasProblem() ? 1 : 0;
  }

  private void examine(Cluster cluster) throws JobException {
    Caller caller = line.caller();
    List<String> notices = new CopyOnWriteArrayList<>();
    // A host may be tried for a minute, so the user is told at once too.
    Consumer<String> onNotice =
        notice -> {
          String text = notice.replace("\nthe pool goes on with its other hosts", "");
          notices.add(text);
          StandardStreams.sayNow(text);
        };
    LocalPool pool =
        LocalPool.ofHostsThatStart(cluster, caller.environment(), caller.directory(), onNotice);
    CommandSignals signals = new CommandSignals((cause, _) -> cancelled.complete(cause));
    try (pool) {
      signals.install();
      CompletableFuture<PoolStatus> status = pool.status();
      Threads.unawaited(
          cancelled.thenAccept(cause -> status.completeExceptionally(new JobException(cause))));
      List<HostStatus> hosts = PoolBackend.await(status).hosts();
      List<String> lost = hosts.stream().filter(HostStatus::lost).map(HostStatus::name).toList();
      List<HostStatus> up = hosts.stream().filter(host -> !host.lost()).toList();
      if (!lost.isEmpty()) {
        reportLogins(lost, notices);
      } else if (!cluster.hosts().isEmpty()) {
        report.add(
            up.stream().map(HostStatus::name).toList(),
            LOGINS.ok("Convene has started on " + Table.count(up.size(), "host")));
      }
      runRanks(pool, up);
    } catch (JobException noHostStarted) {
      notices.add(noHostStarted.failure().message());
      List<String> named = cluster.hosts().stream().map(HostEntry::name).toList();
      reportLogins(named.isEmpty() ? List.of(caller.host()) : named, notices);
    }
    signals.reraise();
  }

  /** Each host gets the pool's last notice about it, or else the last of all. */
  private void reportLogins(List<String> hosts, List<String> notices) {
    for (String host : hosts) {
      Pattern about = Pattern.compile("\\bhost " + Pattern.quote(host) + "[ :,;]");
      String reason =
          Stream.concat(
                  notices.reversed().stream().filter(about.asPredicate()),
                  notices.reversed().stream())
              .findFirst()
              .orElse("Convene has not started there");
      report.add(List.of(host), LOGINS.problem(reason, LOGIN_ADVICE));
    }
  }

  private void runRanks(LocalPool pool, List<HostStatus> hosts) {
    List<ByteArrayOutputStream> said =
        Stream.generate(ByteArrayOutputStream::new).limit(hosts.size()).toList();
    JobObserver observer =
        new JobObserver() {
          @Override
          public void output(Output output, Runnable consumed) {
            if (output.stream() == StreamName.STDOUT) {
              said.get(output.rank()).writeBytes(output.bytes());
            }
            consumed.run();
          }
        };
    Job job = pool.submit(job(hosts), observer);
    Threads.unawaited(cancelled.thenAccept(cause -> job.cancel(cause, Signal.KILL)));
    JobResult result = job.await();
    for (int rank = 0; rank < hosts.size(); rank++) {
      List<String> host = List.of(hosts.get(rank).name());
      List<String> lines = said.get(rank).toString(UTF_8).lines().toList();
      lines.stream()
          .flatMap(text -> Finding.ofLine(text).stream())
          .forEach(finding -> report.add(host, finding));
      if (!lines.contains(DoctorRank.END)) {
        report.add(
            host,
            LOGINS.problem(
                "the checks have not finished: " + result.message().orElse("no reason is known"),
                result.failure().orElse(null) instanceof Failure.TimedOut
                    ? "look for a file system that hangs, also on PATH"
                    : "fix that first, and run 'convene doctor' again"));
      }
    }
  }

  /** Each host has an app of its own, so that its rank knows the host's slots. */
  private JobSpec job(List<HostStatus> hosts) {
    return new JobSpec(
            hosts.stream().map(this::app).toList(),
            Layout.DEFAULT,
            Patience.DEFAULT,
            Streams.DETACHED,
            line.caller().limits(),
            Set.of(Feature.KEEP_GOING),
            Optional.empty())
        .timeout(LIMIT);
  }

  private App app(HostStatus host) {
    // A rank's parent is Convene, wherever that is installed or staged on the host.
    List<String> command =
        List.of(
            "/bin/sh",
            "-c",
            "exec /proc/$PPID/exe \"$@\"",
            "sh",
            DoctorRank.FLAG,
            String.valueOf(host.slots()),
            line.caller().directory(),
            line.operands().stream().findFirst().orElse(""),
            String.valueOf(line.all().has(Option.IFACE)));
    return new App(
        command,
        OptionalInt.of(1),
        Environment.inheriting(line.caller().environment()),
        "/",
        List.of(),
        List.of(HostEntry.of(host.name())),
        Optional.empty());
  }
}
