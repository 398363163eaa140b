package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.HwlocXml;
import dev.convene.cli.launch.Outputs;
import dev.convene.cli.launch.Request;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Help;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.cli.show.PlanReport;
import dev.convene.runtime.Caller;
import dev.convene.runtime.Foreground;
import dev.convene.runtime.Plan;
import dev.convene.runtime.console.Console;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;

/** {@code convene run}: one job, or its plan. */
final class Run {
  private Run() {}

  static int run(Caller caller, List<String> words) throws JobException {
    CommandLine line = CommandLine.parse(caller, words);
    Settings all = line.all();
    if (all.has(Option.HELP)) {
      return print(RawText.encode(Help.text()));
    } else if (all.has(Option.VERSION)) {
      return print(
          RawText.encode("convene " + Run.class.getPackage().getImplementationVersion() + "\n"));
    }
    Request request = Request.of(line, all.has(Option.QUIET) ? text -> {} : Main::say);
    if (all.has(Option.DRY_RUN)) {
      return plan(line, request);
    } else if (all.has(Option.TOPOLOGY)) {
      throw new JobException(
          all.last(Option.TOPOLOGY).orElseThrow().flag()
              + " needs --dry-run: a real job has its hosts' own topology");
    }
    return Foreground.run(request.spec(), new Outputs(line).style(), request.cluster(), caller);
  }

  private static int plan(CommandLine line, Request request) throws JobException {
    Optional<String> file = line.all().last(Option.TOPOLOGY).map(Setting::text);
    Optional<Plan.Machine> machine =
        file.isPresent()
            ? Optional.of(HwlocXml.read(file.get(), line.caller().files().read(file.get())))
            : Optional.empty();
    String assumption =
        "No host was contacted: this plan assumes that each has the topology of "
            + file.map(RawText::quoted).orElse("this one, " + line.caller().host())
            + ".";
    PlanReport report =
        new PlanReport(
            request.spec(), Plan.of(request.spec(), request.cluster(), machine), assumption);
    if (line.all().has(Option.JSON)) {
      report.json(Console::print);
    } else {
      report.text(Console::print);
    }
    return 0;
  }

  private static int print(byte[] bytes) throws JobException {
    Console.print(bytes);
    return 0;
  }
}
