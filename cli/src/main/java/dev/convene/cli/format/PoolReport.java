package dev.convene.cli.format;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.PoolStatus;
import java.io.IOException;
import java.util.Locale;

/** Prints a lasting pool's hosts, and how many jobs it has. */
public record PoolReport(String name, PoolStatus status) {
  public void print(boolean json) throws JobException {
    if (json) {
      Json.print(this::writeJson);
      return;
    }
    Table table = new Table("HOST", "SLOTS", "BUSY", "STATE");
    status.hosts().forEach(host -> table.add(host.name(), host.slots(), host.busy(), state(host)));
    String jobs = Table.count(running(), "job") + " running, " + waiting() + " waiting";
    StandardStreams.print("pool " + name + ": " + jobs + "\n" + table);
  }

  private void writeJson(JsonGenerator json) throws IOException {
    json.writeStringField("pool", name);
    json.writeNumberField("slots", status.slots());
    json.writeNumberField("running", running());
    json.writeNumberField("waiting", waiting());
    Json.objects(json, "hosts", status.hosts(), host -> write(host, json));
  }

  private static void write(PoolStatus.HostStatus host, JsonGenerator json) throws IOException {
    json.writeStringField("host", host.name());
    json.writeNumberField("slots", host.slots());
    json.writeNumberField("busy", host.busy());
    json.writeStringField("state", state(host));
  }

  private static String state(PoolStatus.HostStatus host) {
    return host.state().name().toLowerCase(Locale.ROOT);
  }

  private long waiting() {
    return status.jobs().stream().filter(job -> job.state() == PoolStatus.State.WAITING).count();
  }

  private long running() {
    return status.jobs().size() - waiting();
  }
}
