package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.PlanReport;
import dev.convene.cli.launch.HwlocXml;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.cli.trace.TracedRun;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.main.ForegroundJob;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * {@code convene run}: runs one job, in a pool of its own or in a lasting one, or prints its plan.
 */
final class RunCommand {
  private RunCommand() {}

  static int run(CommandLine line) throws JobException {
    Settings all = line.all();
    ParsedJob job =
        ParsedJob.of(line, all.has(Option.QUIET) ? text -> {} : StandardStreams::sayNow);
    if (all.has(Option.POOL)) {
      return inPool(
          line.only(
              "a job in a pool, whose hosts are up already",
              option ->
                  !option.isFixedAtPoolStart()
                      && option != Option.DRY_RUN
                      && option != Option.TOPOLOGY),
          job);
    } else if (all.has(Option.DETACH)) {
      throw new JobException(
          "--detach needs --pool NAME, since the job must have a pool that outlives this command");
    } else if (all.has(Option.DRY_RUN)) {
      return plan(line, job);
    } else if (all.has(Option.TOPOLOGY)) {
      throw new JobException(
          all.last(Option.TOPOLOGY).orElseThrow().flag()
              + " needs --dry-run: a real job has its hosts' own topology");
    }
    return runTracedIfAsked(
        line,
        job.spec(),
        (spec, epilogue) ->
            ForegroundJob.run(
                spec,
                job.style(),
                job.cluster(),
                line.caller(),
                all.has(Option.ALLOW_TOOLS),
                epilogue));
  }

  /**
   * Runs a job and returns its status. If it waits for the job, it gives the result to {@code
   * epilogue}.
   */
  private interface Runner {
    int run(JobSpec spec, Consumer<JobResult> epilogue) throws JobException;
  }

  private static int runTracedIfAsked(CommandLine line, JobSpec spec, Runner runner)
      throws JobException {
    if (line.all().last(Option.TRACE, Option.TRACE_LIMIT, Option.TRACE_OVERWRITE).isEmpty()) {
      return runner.run(spec, result -> {});
    }
    TracedRun traced = new TracedRun(line, spec);
    try {
      return runner.run(traced.spec(), traced::end);
    } catch (JobException e) {
      traced.clearIfEmpty();
      throw e;
    }
  }

  private static int inPool(CommandLine line, ParsedJob job) throws JobException {
    String pool = line.all().last(Option.POOL).orElseThrow().text();
    if (line.caller().environment().containsKey("PMIX_LAUNCHER_RNDZ_URI")) {
      throw new JobException(
          "a tool cannot start a job in a pool through this command; start the pool with --allow-tools, and let the tool spawn there");
    }
    if (!line.all().has(Option.DETACH)) {
      return runTracedIfAsked(
          line,
          job.spec(),
          (spec, epilogue) -> ForegroundJob.run(spec, job.style(), pool, epilogue));
    } else if (job.style().document().isPresent()) {
      throw new JobException(
          "a detached job writes plain text; 'convene attach' can give XML or JSON");
    }
    JobSpec spec = job.spec();
    // A detached job gets no stdin unless the user asks for it, since nobody would close it.
    spec = line.all().has(Option.STDIN) ? spec : spec.streams(spec.streams().stdin(Stdin.NONE));
    String directory = line.caller().directory();
    return runTracedIfAsked(
        line,
        spec,
        (detached, _) ->
            Main.print(
                pool + "." + RemotePool.detach(pool, detached, job.style(), directory) + "\n"));
  }

  private static int plan(CommandLine line, ParsedJob job) throws JobException {
    Optional<String> file = line.all().last(Option.TOPOLOGY).map(Setting::text);
    Optional<DryRun.Machine> machine =
        file.isPresent()
            ? Optional.of(HwlocXml.read(file.get(), line.caller().files().read(file.get())))
            : Optional.empty();
    String assumption =
        "No host was contacted: this plan assumes that each has the topology of "
            + file.map(RawText::quoted).orElse("this one, " + line.caller().host())
            + ".";
    PlanReport report =
        new PlanReport(job.spec(), DryRun.of(job.spec(), job.cluster(), machine), assumption);
    if (line.all().has(Option.JSON)) {
      report.printJson();
    } else {
      report.printText();
    }
    return 0;
  }
}
