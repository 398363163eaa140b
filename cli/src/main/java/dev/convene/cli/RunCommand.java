package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.PlanReport;
import dev.convene.cli.format.Table;
import dev.convene.cli.launch.HwlocXml;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.launch.SignalOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.DefaultOptions;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.cli.trace.TracedRun;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.main.ForegroundJob;
import dev.convene.runtime.main.RendezvousHead;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * {@code convene run}: runs one job, in a pool of its own or in a lasting one, or prints its plan.
 */
final class RunCommand {
  private RunCommand() {}

  static int run(CommandLine line, DefaultOptions defaults) throws JobException {
    Settings all = line.all();
    Consumer<String> warn = all.has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
    if (all.last(Option.RENDEZVOUS, Option.SECRET_FILE, Option.HOST_COUNT, Option.HOST_INDEX)
        .isPresent()) {
      return RendezvousCommand.run(line, defaults, warn);
    }
    return run(line, ParsedJob.of(line, warn), Optional.empty(), defaults, warn);
  }

  static int run(
      CommandLine line,
      ParsedJob job,
      Optional<RendezvousHead> rendezvous,
      DefaultOptions defaults,
      Consumer<String> warn)
      throws JobException {
    Settings all = line.all();
    List<Signal> forwarded = SignalOptions.forwarded(line, warn);
    if (all.has(Option.DISPLAY_ALLOCATION)) {
      StandardStreams.sayNow(allocation(line, job));
    }
    if (all.has(Option.POOL)) {
      checkForPool(line, job);
    } else if (all.has(Option.DETACH)) {
      throw new JobException(
          "--detach needs --pool NAME, since the job must have a pool that outlives this command");
    } else if (all.has(Option.DRY_RUN)) {
      return plan(line, job, defaults);
    } else {
      ParsedJob.refuseTopology(line, warn);
    }
    JobSpec spec = job.spec();
    if (all.has(Option.DETACH) && !all.has(Option.STDIN)) {
      // A detached job gets no stdin unless the user asks for it, since nobody would close it.
      spec = spec.streams(spec.streams().stdin(Stdin.NONE));
    }
    if (all.last(Option.TRACE, Option.TRACE_LIMIT, Option.TRACE_OVERWRITE).isEmpty()) {
      return launch(line, job, rendezvous, spec, forwarded, result -> {});
    }
    TracedRun traced = new TracedRun(line, spec);
    try {
      return launch(line, job, rendezvous, traced.spec(), forwarded, traced::end);
    } catch (JobException e) {
      traced.clearIfEmpty();
      throw e;
    }
  }

  /** The text of {@code --display-allocation}: a line for each host. */
  private static String allocation(CommandLine line, ParsedJob job) {
    if (line.all().has(Option.POOL)) {
      return "the job chooses from the pool's hosts, which 'convene pool status' lists";
    }
    List<HostEntry> hosts = job.cluster().hosts();
    StringJoiner lines = new StringJoiner("\n");
    for (HostEntry host : hosts) {
      lines.add(
          host.name()
              + " has "
              + (host.slots().isPresent()
                  ? Table.count(host.slots().getAsInt(), "slot")
                  : "a slot for each core"));
    }
    return hosts.isEmpty() ? line.caller().host() + " has a slot for each core" : lines.toString();
  }

  private static void checkForPool(CommandLine line, ParsedJob job) throws JobException {
    ParsedJob.refuseEventLogInPool(line);
    line.only(
        "a job in a pool, whose hosts are up already",
        option ->
            !option.isFixedAtPoolStart() && option != Option.DRY_RUN && option != Option.TOPOLOGY);
    if (line.caller().environment().containsKey("PMIX_LAUNCHER_RNDZ_URI")) {
      throw new JobException(
          "a tool cannot start a job in a pool through this command; start the pool with --allow-tools, and let the tool spawn there");
    } else if (line.all().has(Option.DETACH) && job.style().document().isPresent()) {
      throw new JobException(
          "a detached job writes plain text; 'convene attach' can give XML or JSON");
    }
  }

  /** Returns the job's status. Unless the job is detached, {@code epilogue} gets its result. */
  private static int launch(
      CommandLine line,
      ParsedJob job,
      Optional<RendezvousHead> rendezvous,
      JobSpec spec,
      List<Signal> forwarded,
      Consumer<JobResult> epilogue)
      throws JobException {
    Setting pool = line.all().last(Option.POOL).orElse(null);
    if (pool == null) {
      return ForegroundJob.run(
          spec,
          job.style(),
          job.cluster(),
          rendezvous,
          line.caller(),
          ParsedJob.toolAccess(line),
          ParsedJob.eventLog(line),
          forwarded,
          epilogue);
    } else if (!line.all().has(Option.DETACH)) {
      return ForegroundJob.run(spec, job.style(), pool.text(), forwarded, epilogue);
    }
    int number =
        RemotePool.detach(pool.text(), spec, job.style(), line.caller().existingDirectory());
    return Main.print(pool.text() + "." + number + "\n");
  }

  private static int plan(CommandLine line, ParsedJob job, DefaultOptions defaults)
      throws JobException {
    Optional<String> file = line.all().last(Option.TOPOLOGY).map(Setting::text);
    Optional<DryRun.Machine> machine =
        file.isPresent()
            ? Optional.of(HwlocXml.read(file.get(), line.caller().files().read(file.get())))
            : Optional.empty();
    String assumption =
        "No host was contacted: this plan assumes that each has the topology of "
            + file.map(RawText::quoted).orElse("this one, " + line.caller().host())
            + ".";
    DryRun dryRun = DryRun.of(job.spec(), job.cluster(), machine, line.caller().environment());
    if (!line.all().has(Option.QUIET)) {
      dryRun.warning().ifPresent(StandardStreams::sayNow);
    }
    new PlanReport(job.spec(), dryRun, defaults, assumption).print(line.all().has(Option.JSON));
    return 0;
  }
}
