package dev.convene.cli.topology;

import dev.convene.cli.format.Json;
import dev.convene.cli.launch.HwlocXml;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.main.HostDescription;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Runs {@code convene topology}. */
public final class TopologyCommand {
  /** The options that say nothing of a job. */
  private static final List<Option> OWN_OPTIONS =
      List.of(Option.TOPOLOGY, Option.JSON, Option.QUIET, Option.NO_CONFIG);

  private TopologyCommand() {}

  public static int run(CommandLine line) throws JobException {
    Consumer<String> warn = line.all().has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
    HostLayout layout = layout(line, warn);
    if (line.all().has(Option.JSON)) {
      Json.print(new TopologyJson(layout));
    } else {
      StandardStreams.print(new TopologyDrawing(layout).toString());
    }
    return 0;
  }

  public static HostLayout layout(CommandLine line, Consumer<String> warn) throws JobException {
    Optional<String> file = line.all().last(Option.TOPOLOGY).map(Setting::text);
    Optional<DryRun.Machine> other =
        file.isPresent()
            ? Optional.of(HwlocXml.read(file.get(), line.caller().files().read(file.get())))
            : Optional.empty();
    Map<String, String> environment = line.caller().environment();
    DryRun.Machine machine = HostDescription.of(other, environment);
    String name = file.orElse(line.caller().host());
    if (!describesJob(line)) {
      return new HostLayout(name, machine, List.of(), "");
    }
    ParsedJob job = ParsedJob.of(line.withDefaultProgram("true"), warn);
    DryRun plan = DryRun.of(job.spec(), job.cluster(), other, environment);
    plan.warning().ifPresent(warn);
    return HostLayout.ofFirstHost(name, machine, plan);
  }

  /** Default options alone do not ask for a job. */
  private static boolean describesJob(CommandLine line) {
    return line.programs().stream()
        .anyMatch(
            program ->
                !program.command().isEmpty()
                    || program.own().list().stream()
                        .anyMatch(setting -> !OWN_OPTIONS.contains(setting.option())));
  }
}
