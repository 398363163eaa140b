package dev.convene.cli.watch;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.show.Table;
import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.text.Commands;
import java.time.Duration;
import java.util.List;

/** Tables and sentences. */
final class TextListing implements Listing {
  private static final int MEBIBYTE = 1 << 20;

  @Override
  public byte[] jobs(List<Sighting> jobs) {
    Table table = new Table("JOB", "STATE", "RANKS", "HOSTS", "TIME", "COMMAND");
    for (Sighting job : jobs) {
      table.add(
          job.id(),
          job.state(),
          job.status().ranks(),
          job.status().hosts(),
          Table.time(job.status().age()),
          Commands.spell(job.status().command()));
    }
    return RawText.encode(table.toString());
  }

  @Override
  public byte[] ranks(String job, List<Inspection.Rank> ranks) {
    Table table = new Table("RANK", "HOST", "PID", "STATE", "WAITS");
    for (Inspection.Rank rank : ranks) {
      table.add(
          rank.rank(),
          rank.host(),
          rank.pid() == 0 ? "-" : rank.pid(),
          rank.state(),
          rank.waitsFor().isEmpty() ? "-" : rank.waitsFor());
    }
    return RawText.encode(table.toString());
  }

  @Override
  public byte[] diagnosis(String job, Diagnosis diagnosis) {
    return RawText.encode(String.join("\n", diagnosis.lines()) + "\n");
  }

  @Override
  public byte[] readings(String job, Readings readings) {
    return RawText.encode(page(job, readings));
  }

  static String page(String job, Readings readings) {
    return "job "
        + job
        + ": "
        + readings.ranks().size()
        + " of "
        + Table.count(readings.size(), "rank")
        + " running on "
        + Table.count(readings.hosts().size(), "host")
        + "; sizes in MiB, rates in MiB/s\n\n"
        + hosts(readings.hosts())
        + "\n"
        + processes(readings.ranks());
  }

  private static Table hosts(List<Readings.Host> hosts) {
    Table table =
        new Table(
            "HOST", "LOAD", "USED", "MEMORY", "SWAPPED", "DISKS READ/WRITE", "INTERFACES IN/OUT");
    for (Readings.Host host : hosts) {
      table.add(
          host.name(),
          decimal(host.stats().load1()),
          Math.round(host.memoryUsed()),
          Math.round(host.stats().totalMemory()),
          Math.round(host.swapUsed()),
          host.disks().isEmpty()
              ? "-"
              : host.disks().stream()
                  .map(disk -> flow(disk.name(), disk.bytesRead(), disk.bytesWritten()))
                  .collect(joining(", ")),
          host.interfaces().stream()
              .map(each -> flow(each.name(), each.bytesReceived(), each.bytesSent()))
              .collect(joining(", ")));
    }
    return table;
  }

  private static Table processes(List<Readings.Rank> ranks) {
    Table table =
        new Table(
            "RANK", "HOST", "PID", "S", "%CPU", "TIME", "PRI", "THR", "CPU", "PSS", "RSS", "VIRT",
            "PEAK", "COMMAND");
    for (Readings.Rank rank : ranks) {
      ProcessStats stats = rank.stats();
      table.add(
          stats.rank(),
          rank.rank().host(),
          stats.pid(),
          stats.state(),
          decimal(rank.cpuPercent()),
          Table.time(Duration.ofSeconds(stats.time().seconds())),
          stats.priority(),
          stats.threads(),
          stats.processor(),
          Math.round(stats.proportionalSetSize()),
          Math.round(stats.residentSetSize()),
          Math.round(stats.virtualSize()),
          Math.round(stats.peakVirtualSize()),
          stats.command());
    }
    return table;
  }

  private static String flow(String device, double bytesIn, double bytesOut) {
    return device + " " + decimal(bytesIn / MEBIBYTE) + "/" + decimal(bytesOut / MEBIBYTE);
  }

  private static String decimal(double value) {
    return String.valueOf(Math.round(10 * value) / 10.0);
  }
}
