package dev.convene.cli.format;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.PoolStatus;
import java.io.IOException;
import java.util.Locale;

/** Prints a lasting pool's hosts, and how many jobs it has. */
public record PoolReport(String name, PoolSnapshot pool) {
  public void print(boolean json) throws JobException {
    if (json) {
      Json.print(this::writeJson);
      return;
    }
    Table table = new Table("HOST", "SLOTS", "BUSY", "STATE");
    pool.hosts().forEach(host -> table.add(host.name(), host.slots(), host.busy(), state(host)));
    String jobs = Table.count(running(), "job") + " running, " + waiting() + " waiting";
    StandardStreams.print("pool " + name + ": " + jobs + "\n" + table);
  }

  public void writeJson(JsonGenerator json) throws IOException {
    json.writeStringField("pool", name);
    json.writeNumberField("slots", pool.status().slots());
    json.writeNumberField("running", running());
    json.writeNumberField("waiting", waiting());
    Json.objects(json, "hosts", pool.hosts(), host -> write(host, json));
  }

  private static void write(PoolSnapshot.HostRow host, JsonGenerator json) throws IOException {
    json.writeStringField("host", host.name());
    json.writeNumberField("slots", host.slots());
    json.writeNumberField("busy", host.busy());
    json.writeStringField("state", state(host));
  }

  private static String state(PoolSnapshot.HostRow host) {
    return host.state().name().toLowerCase(Locale.ROOT);
  }

  private long waiting() {
    return pool.jobs().stream().filter(job -> job.state() == PoolStatus.State.WAITING).count();
  }

  private long running() {
    return pool.jobs().size() - waiting();
  }
}
