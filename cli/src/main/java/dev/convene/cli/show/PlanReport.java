package dev.convene.cli.show;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.Plan;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * A dry run's plan. Of the user's own variables it gives the names alone, since values may be
 * secrets.
 */
public record PlanReport(JobSpec spec, Plan plan, String assumption) {
  public byte[] text() {
    Placement placement = plan.placement();
    Table table = new Table("RANK", "HOST", "CPUS", "PROGRAM");
    List<String> commands =
        spec.apps().stream().map(app -> String.join(" ", app.command())).toList();
    for (int rank = 0; rank < placement.size(); rank++) {
      CpuSet cpus = plan.cpus().get(rank);
      table.add(
          rank,
          placement.hostNameOf(rank),
          cpus.isEmpty() ? "any" : cpus,
          commands.get(placement.appOf(rank)));
    }
    StringBuilder text = new StringBuilder(table.toString());
    for (int app = 0; app < placement.appCount(); app++) {
      text.append("\nVariables that Convene sets, for rank ")
          .append(placement.firstRankOf(app))
          .append(":\n");
      plan.variables()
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
    return RawText.encode(text.append('\n').append(assumption).append('\n').toString());
  }

  public byte[] json() {
    return Json.line(
        json -> {
          json.writeArrayFieldStart("ranks");
          for (int rank = 0; rank < plan.placement().size(); rank++) {
            rank(rank, json);
          }
          json.writeEndArray();
          json.writeArrayFieldStart("apps");
          for (int app = 0; app < spec.apps().size(); app++) {
            app(app, json);
          }
          json.writeEndArray();
          json.writeStringField("assumption", assumption);
        });
  }

  private void rank(int rank, JsonGenerator json) throws IOException {
    json.writeStartObject();
    json.writeNumberField("rank", rank);
    json.writeStringField("host", plan.placement().hostNameOf(rank));
    json.writeNumberField("app", plan.placement().appOf(rank));
    Json.numbers(json, "cpus", plan.cpus().get(rank).toList());
    json.writeEndObject();
  }

  private void app(int app, JsonGenerator json) throws IOException {
    json.writeStartObject();
    Json.strings(json, "command", spec.apps().get(app).command());
    json.writeStringField("directory", spec.apps().get(app).directory());
    json.writeObjectFieldStart("variables");
    for (Map.Entry<String, String> variable : plan.variables().get(app).entrySet()) {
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
