package dev.convene.cli.format;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.DefaultOptions;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.main.StagePlan;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.text.Commands;
import java.io.IOException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Prints a dry run's plan. It gives only the names of the user's variables, since their values may
 * be secrets. The plan of millions of ranks is large, so it is printed in parts.
 */
public record PlanReport(JobSpec spec, DryRun dryRun, DefaultOptions defaults, String assumption) {
  private static final int RANKS_AT_A_TIME = 1024;

  public void print(boolean json) throws JobException {
    List<StagePlan> staged = StagePlan.of(spec);
    if (json) {
      Json.print(out -> writeJson(out, staged));
      return;
    }
    Placement placement = dryRun.placement();
    // Hosts with the same load share their lists.
    IdentityHashMap<List<Gpu>, String> gpuTexts = new IdentityHashMap<>();
    dryRun.gpus().forEach(gpus -> gpuTexts.computeIfAbsent(gpus, PlanReport::indices));
    boolean anyGpu = gpuTexts.keySet().stream().anyMatch(gpus -> !gpus.isEmpty());
    Table table =
        anyGpu
            ? new Table("RANK", "HOST", "CPUS", "GPUS", "PROGRAM")
            : new Table("RANK", "HOST", "CPUS", "PROGRAM");
    if (anyGpu) {
      gpuTexts.values().forEach(gpus -> table.fit("", "", "", gpus));
    }
    List<String> commands =
        spec.apps().stream().map(app -> Commands.format(app.command())).toList();
    Map<CpuSet, String> cpuTexts = new HashMap<>(Map.of(CpuSet.NONE, "any"));
    dryRun.cpus().forEach(cpus -> cpuTexts.computeIfAbsent(cpus, CpuSet::toString));
    cpuTexts.values().forEach(text -> table.fit("", "", text));
    placement.hosts().forEach(host -> table.fit(placement.size() - 1, host.name()));
    for (int rank = 0; rank < placement.size(); rank++) {
      String cpus = requireNonNull(cpuTexts.get(dryRun.cpus().get(rank)));
      String command = commands.get(placement.appOf(rank));
      if (anyGpu) {
        table.add(
            rank,
            placement.hostNameOf(rank),
            cpus,
            requireNonNull(gpuTexts.get(dryRun.gpus().get(rank))),
            command);
      } else {
        table.add(rank, placement.hostNameOf(rank), cpus, command);
      }
      if (rank % RANKS_AT_A_TIME == RANKS_AT_A_TIME - 1) {
        StandardStreams.print(table.drain());
      }
    }
    StringBuilder text = new StringBuilder(table.drain());
    for (int app = 0; app < placement.appCount(); app++) {
      text.append("\nVariables that Convene sets, for rank ")
          .append(placement.firstRankOf(app))
          .append(":\n");
      Map<String, String> variables = dryRun.variables().get(app);
      variables.forEach(
          (name, value) -> text.append("  " + RawText.printable(name + "=" + value) + "\n"));
      if (!chosen(app).isEmpty()) {
        text.append("Set by options: ")
            .append(RawText.printable(String.join(", ", chosen(app))))
            .append('\n');
      }
    }
    text.append(staged.isEmpty() ? "" : "\nStaged on each host, in CONVENE_STAGE:\n");
    for (StagePlan plan : staged) {
      String size = Table.count(plan.files(), "file") + ", " + Table.count(plan.bytes(), "byte");
      text.append(
          "  " + RawText.printable(plan.name() + ": " + size + ", from " + plan.source()) + "\n");
    }
    if (!defaults.entries().isEmpty()) {
      text.append("\nDefault options, which --no-config skips:\n");
      for (DefaultOptions.Entry entry : defaults.entries()) {
        text.append(
            "  "
                + RawText.printable(entry.origin() + ": " + Commands.format(entry.shown()))
                + "\n");
      }
    }
    StandardStreams.print(text + "\n" + assumption + "\n");
  }

  private static String indices(List<Gpu> gpus) {
    return gpus.stream().map(gpu -> String.valueOf(gpu.index())).collect(Collectors.joining(","));
  }

  private void writeJson(JsonGenerator json, List<StagePlan> staged) throws IOException {
    json.writeArrayFieldStart("ranks");
    for (int rank = 0; rank < dryRun.placement().size(); rank++) {
      rank(rank, json);
    }
    json.writeEndArray();
    List<Integer> apps = IntStream.range(0, spec.apps().size()).boxed().toList();
    Json.objects(json, "apps", apps, app -> app(app, json));
    Json.objects(json, "defaults", defaults.entries(), entry -> defaultOption(entry, json));
    Json.objects(json, "staged", staged, plan -> staged(plan, json));
    json.writeStringField("assumption", assumption);
  }

  private static void staged(StagePlan plan, JsonGenerator json) throws IOException {
    json.writeStringField("name", plan.name());
    json.writeStringField("source", plan.source());
    json.writeNumberField("files", plan.files());
    json.writeNumberField("bytes", plan.bytes());
  }

  private static void defaultOption(DefaultOptions.Entry entry, JsonGenerator json)
      throws IOException {
    json.writeStringField("file", entry.file());
    json.writeNumberField("line", entry.line());
    Json.strings(json, "words", entry.shown());
  }

  private void rank(int rank, JsonGenerator json) throws IOException {
    json.writeStartObject();
    json.writeNumberField("rank", rank);
    json.writeStringField("host", dryRun.placement().hostNameOf(rank));
    json.writeNumberField("app", dryRun.placement().appOf(rank));
    Json.numbers(json, "cpus", dryRun.cpus().get(rank).toList());
    Json.objects(json, "gpus", dryRun.gpus().get(rank), gpu -> gpu(gpu, json));
    json.writeEndObject();
  }

  private static void gpu(Gpu gpu, JsonGenerator json) throws IOException {
    json.writeNumberField("index", gpu.index());
    json.writeStringField("pci", gpu.location().pci());
  }

  private void app(int app, JsonGenerator json) throws IOException {
    Json.strings(json, "command", spec.apps().get(app).command());
    json.writeStringField("directory", spec.apps().get(app).directory());
    json.writeObjectFieldStart("variables");
    for (Map.Entry<String, String> variable : dryRun.variables().get(app).entrySet()) {
      json.writeStringField(variable.getKey(), variable.getValue());
    }
    json.writeEndObject();
    Json.strings(json, "setByOptions", chosen(app));
  }

  private List<String> chosen(int app) {
    return List.copyOf(spec.apps().get(app).environment().chosen().keySet());
  }
}
