package dev.convene.cli.format;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.PoolStatus;

/** A lasting pool's hosts, and how many jobs it has. */
public record PoolReport(String name, PoolStatus status) {
  public byte[] text() {
    Table table = new Table("HOST", "SLOTS", "BUSY", "STATE");
    status
        .hosts()
        .forEach(
            host -> table.add(host.name(), host.slots(), host.busy(), host.lost() ? "lost" : "up"));
    return RawText.encode(
        "pool "
            + name
            + ": "
            + Table.count(running(), "job")
            + " running, "
            + waiting()
            + " waiting\n"
            + table);
  }

  public byte[] json() {
    return Json.line(
        json -> {
          json.writeStringField("pool", name);
          json.writeNumberField("slots", status.slots());
          json.writeNumberField("running", running());
          json.writeNumberField("waiting", waiting());
          json.writeArrayFieldStart("hosts");
          for (PoolStatus.HostStatus host : status.hosts()) {
            json.writeStartObject();
            json.writeStringField("host", host.name());
            json.writeNumberField("slots", host.slots());
            json.writeNumberField("busy", host.busy());
            json.writeStringField("state", host.lost() ? "lost" : "up");
            json.writeEndObject();
          }
          json.writeEndArray();
        });
  }

  private long waiting() {
    return status.jobs().stream().filter(job -> job.state() == PoolStatus.State.WAITING).count();
  }

  private long running() {
    return status.jobs().size() - waiting();
  }
}
