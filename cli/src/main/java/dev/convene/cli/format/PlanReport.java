package dev.convene.cli.format;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.text.Commands;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A dry run's plan. Of the user's own variables it gives the names alone, since values may be
 * secrets.
 */
public record PlanReport(JobSpec spec, DryRun dryRun, String assumption) {
  private static final int RANKS_AT_A_TIME = 1024;

  /** Where the report goes. It comes in parts, since that of millions of ranks is large. */
  public interface Printer {
    void print(byte[] bytes) throws JobException;
  }

  public void text(Printer out) throws JobException {
    Placement placement = dryRun.placement();
    Table table = new Table("RANK", "HOST", "CPUS", "PROGRAM");
    List<String> commands =
        spec.apps().stream().map(app -> Commands.format(app.command())).toList();
    Map<CpuSet, String> cpuTexts = new HashMap<>(Map.of(CpuSet.NONE, "any"));
    dryRun.cpus().forEach(cpus -> cpuTexts.computeIfAbsent(cpus, CpuSet::toString));
    cpuTexts.values().forEach(cpus -> table.fit("", "", cpus));
    placement.hosts().forEach(host -> table.fit(placement.size() - 1, host.name()));
    for (int rank = 0; rank < placement.size(); rank++) {
      table.add(
          rank,
          placement.hostNameOf(rank),
          requireNonNull(cpuTexts.get(dryRun.cpus().get(rank))),
          commands.get(placement.appOf(rank)));
      if (rank % RANKS_AT_A_TIME == RANKS_AT_A_TIME - 1) {
        out.print(RawText.encode(table.drain()));
      }
    }
    StringBuilder text = new StringBuilder(table.drain());
    for (int app = 0; app < placement.appCount(); app++) {
      text.append("\nVariables that Convene sets, for rank ")
          .append(placement.firstRankOf(app))
          .append(":\n");
      dryRun
          .variables()
          .get(app)
          .forEach(
              (name, value) ->
                  text.append("  ").append(RawText.printable(name + "=" + value)).append('\n'));
      if (!chosen(app).isEmpty()) {
        text.append("Set by options: ")
            .append(RawText.printable(String.join(", ", chosen(app))))
            .append('\n');
      }
    }
    out.print(RawText.encode(text.append('\n').append(assumption).append('\n').toString()));
  }

  public void json(Printer out) throws JobException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = Json.generator(bytes)) {
      json.writeStartObject();
      json.writeArrayFieldStart("ranks");
      for (int rank = 0; rank < dryRun.placement().size(); rank++) {
        rank(rank, json);
        if (rank % RANKS_AT_A_TIME == RANKS_AT_A_TIME - 1) {
          out.print(bytes.toByteArray());
          bytes.reset();
        }
      }
      json.writeEndArray();
      json.writeArrayFieldStart("apps");
      for (int app = 0; app < spec.apps().size(); app++) {
        app(app, json);
      }
      json.writeEndArray();
      json.writeStringField("assumption", assumption);
      json.writeEndObject();
      json.writeRaw('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.print(bytes.toByteArray());
  }

  private void rank(int rank, JsonGenerator json) throws IOException {
    json.writeStartObject();
    json.writeNumberField("rank", rank);
    json.writeStringField("host", dryRun.placement().hostNameOf(rank));
    json.writeNumberField("app", dryRun.placement().appOf(rank));
    Json.numbers(json, "cpus", dryRun.cpus().get(rank).toList());
    json.writeEndObject();
  }

  private void app(int app, JsonGenerator json) throws IOException {
    json.writeStartObject();
    Json.strings(json, "command", spec.apps().get(app).command());
    json.writeStringField("directory", spec.apps().get(app).directory());
    json.writeObjectFieldStart("variables");
    for (Map.Entry<String, String> variable : dryRun.variables().get(app).entrySet()) {
      json.writeStringField(variable.getKey(), variable.getValue());
    }
    json.writeEndObject();
    Json.strings(json, "setByOptions", chosen(app));
    json.writeEndObject();
  }

  private List<String> chosen(int app) {
    return List.copyOf(spec.apps().get(app).environment().chosen().keySet());
  }
}
