package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.PlanReport;
import dev.convene.cli.launch.HwlocXml;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Help;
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
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.main.ForegroundJob;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** {@code convene run}: one job, or its plan. */
final class RunCommand {
  private RunCommand() {}

  static int run(Caller caller, List<String> words) throws JobException {
    CommandLine line = CommandLine.parse(caller, words).only("a single job", Option::isForJob);
    Settings all = line.all();
    if (all.has(Option.HELP)) {
      return help();
    } else if (all.has(Option.VERSION)) {
      return print(
          RawText.encode(
              "convene " + RunCommand.class.getPackage().getImplementationVersion() + "\n"));
    }
    ParsedJob job = ParsedJob.of(line, all.has(Option.QUIET) ? text -> {} : Main::say);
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
    return start(
        line,
        job.spec(),
        (spec, epilogue) ->
            ForegroundJob.run(
                spec, job.style(), job.cluster(), caller, all.has(Option.ALLOW_TOOLS), epilogue));
  }

  /**
   * One of the ways to run a job. It gives the job's result to the epilogue, if it waits for it.
   */
  private interface Way {
    int run(JobSpec spec, Consumer<JobResult> epilogue) throws JobException;
  }

  private static int start(CommandLine line, JobSpec spec, Way way) throws JobException {
    if (line.all().last(Option.TRACE, Option.TRACE_LIMIT, Option.TRACE_OVERWRITE).isEmpty()) {
      return way.run(spec, result -> {});
    }
    TracedRun traced = new TracedRun(line, spec, Main::say);
    try {
      return way.run(traced.spec(), traced::end);
    } catch (JobException e) {
      traced.clearIfEmpty();
      throw e;
    }
  }

  static int help() throws JobException {
    return print(RawText.encode(Help.text()));
  }

  private static int inPool(CommandLine line, ParsedJob job) throws JobException {
    String pool = line.all().last(Option.POOL).orElseThrow().text();
    if (line.caller().environment().containsKey("PMIX_LAUNCHER_RNDZ_URI")) {
      throw new JobException(
          "a tool cannot start a job in a pool through this command; start the pool with --allow-tools, and let the tool spawn there");
    }
    if (!line.all().has(Option.DETACH)) {
      return start(
          line,
          job.spec(),
          (spec, epilogue) -> ForegroundJob.run(spec, job.style(), pool, epilogue));
    } else if (job.style().document().isPresent()) {
      throw new JobException(
          "a detached job writes plain text; 'convene attach' can give XML or JSON");
    }
    JobSpec spec = job.spec();
    // Nobody would ever end a stdin that the user did not ask for.
    spec = line.all().has(Option.STDIN) ? spec : spec.streams(spec.streams().stdin(Stdin.NONE));
    String directory = line.caller().directory();
    return start(
        line,
        spec,
        (detached, _) ->
            print(
                RawText.encode(
                    pool
                        + "."
                        + RemotePool.detach(pool, detached, job.style(), directory)
                        + "\n")));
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
      report.json(StandardStreams::print);
    } else {
      report.text(StandardStreams::print);
    }
    return 0;
  }

  private static int print(byte[] bytes) throws JobException {
    StandardStreams.print(bytes);
    return 0;
  }
}
