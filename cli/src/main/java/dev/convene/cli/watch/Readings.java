package dev.convene.cli.watch;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.cli.show.Json;
import dev.convene.cli.show.Table;
import dev.convene.runtime.inspect.Survey;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** Two samples of a job, and the shares and rates between them. Sizes are in MiB. */
record Readings(String job, Survey before, Survey after) {
  private static final int SECTOR = 512;

  /**
   * A disk's or an interface's counters, each as a rate a second, with the two that the table shows
   * first.
   */
  private record Device(String name, Map<String, Double> rates) {}

  private record Row(Survey.Rank rank, ProcessStats stats, double cpuPercent) {}

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    lines.add(
        "job "
            + job
            + ": "
            + rows().size()
            + " of "
            + Table.count(after.ranks().size(), "rank")
            + " running on "
            + Table.count(after.hosts().size(), "host")
            + "; sizes in MiB, rates in MiB/s");
    Table hosts =
        new Table(
            "HOST", "LOAD", "USED", "MEMORY", "SWAPPED", "DISKS READ/WRITE", "INTERFACES IN/OUT");
    after
        .hosts()
        .forEach(
            (name, host) ->
                hosts.add(
                    name,
                    decimal(host.load1()),
                    whole(used(host)),
                    whole(host.totalMemory()),
                    whole(host.swapTotal() - host.swapFree()),
                    brief(disks(name)),
                    brief(interfaces(name))));
    Table ranks =
        new Table(
            "RANK", "HOST", "PID", "S", "%CPU", "TIME", "PRI", "THR", "CPU", "PSS", "RSS", "VIRT",
            "PEAK", "COMMAND");
    for (Row row : rows()) {
      ProcessStats stats = row.stats();
      ranks.add(
          stats.rank(),
          row.rank().host(),
          stats.pid(),
          stats.state(),
          decimal(row.cpuPercent()),
          Table.time(Duration.ofSeconds(stats.time().seconds())),
          stats.priority(),
          stats.threads(),
          stats.processor(),
          whole(stats.proportionalSetSize()),
          whole(stats.residentSetSize()),
          whole(stats.virtualSize()),
          whole(stats.peakVirtualSize()),
          stats.command());
    }
    lines.addAll(after.problems());
    lines.addAll(("\n" + hosts + "\n" + ranks).lines().toList());
    return lines;
  }

  byte[] json() {
    return Json.line(
        out -> {
          out.writeStringField("job", job);
          Json.objects(out, "ranks", rows(), row -> write(row, out));
          Json.objects(out, "hosts", List.copyOf(after.hosts().keySet()), name -> write(name, out));
        });
  }

  private static void write(Row row, JsonGenerator out) throws IOException {
    ProcessStats stats = row.stats();
    out.writeNumberField("rank", stats.rank());
    out.writeStringField("host", row.rank().host());
    out.writeNumberField("pid", stats.pid());
    out.writeStringField("command", stats.command());
    out.writeStringField("state", String.valueOf(stats.state()));
    out.writeNumberField("cpuPercent", row.cpuPercent());
    out.writeNumberField("cpuSeconds", seconds(stats.time()));
    out.writeNumberField("priority", stats.priority());
    out.writeNumberField("threads", stats.threads());
    out.writeNumberField("processor", stats.processor());
    out.writeNumberField("pssMiB", stats.proportionalSetSize());
    out.writeNumberField("rssMiB", stats.residentSetSize());
    out.writeNumberField("virtualMiB", stats.virtualSize());
    out.writeNumberField("peakVirtualMiB", stats.peakVirtualSize());
  }

  private void write(String name, JsonGenerator out) throws IOException {
    NodeStats host = requireNonNull(after.hosts().get(name));
    out.writeStringField("host", name);
    out.writeFieldName("load");
    out.writeArray(
        DoubleStream.of(host.load1(), host.load5(), host.load15())
            .map(load -> Math.round(100 * load) / 100.0)
            .toArray(),
        0,
        3);
    out.writeNumberField("memoryMiB", host.totalMemory());
    out.writeNumberField("usedMiB", used(host));
    out.writeNumberField("swapMiB", host.swapTotal());
    out.writeNumberField("swapUsedMiB", host.swapTotal() - host.swapFree());
    for (String kind : List.of("disks", "interfaces")) {
      Json.objects(
          out,
          kind,
          kind.equals("disks") ? disks(name) : interfaces(name),
          device -> {
            out.writeStringField("name", device.name());
            for (Map.Entry<String, Double> rate : device.rates().entrySet()) {
              out.writeNumberField(rate.getKey() + "PerSecond", rate.getValue());
            }
          });
    }
  }

  private List<Row> rows() {
    Map<Integer, ProcessStats> earlier = new HashMap<>();
    before
        .ranks()
        .forEach(rank -> rank.sample().ifPresent(stats -> earlier.put(stats.rank(), stats)));
    List<Row> rows = new ArrayList<>();
    for (Survey.Rank rank : after.ranks()) {
      rank.sample()
          .ifPresent(
              stats -> {
                ProcessStats old = earlier.getOrDefault(stats.rank(), stats);
                double used =
                    old.pid() == stats.pid() ? seconds(stats.time()) - seconds(old.time()) : 0;
                rows.add(
                    new Row(rank, stats, rate(100 * used, old.sampleTime(), stats.sampleTime())));
              });
    }
    return rows;
  }

  private List<Device> disks(String host) {
    return devices(
        host,
        NodeStats::disks,
        NodeStats.Disk::name,
        List.of("bytesRead", "bytesWritten", "reads", "writes", "millisBusy"),
        disk ->
            List.of(
                SECTOR * disk.sectorsRead(),
                SECTOR * disk.sectorsWritten(),
                disk.reads(),
                disk.writes(),
                disk.millisBusy()));
  }

  private List<Device> interfaces(String host) {
    return devices(
        host,
        NodeStats::interfaces,
        NodeStats.Interface::name,
        List.of(
            "bytesReceived",
            "bytesSent",
            "packetsReceived",
            "packetsSent",
            "receiveErrors",
            "sendErrors"),
        each ->
            List.of(
                each.bytesReceived(),
                each.bytesSent(),
                each.packetsReceived(),
                each.packetsSent(),
                each.receiveErrors(),
                each.sendErrors()));
  }

  private <T> List<Device> devices(
      String host,
      Function<NodeStats, List<T>> all,
      Function<T, @Nullable String> name,
      List<String> names,
      Function<T, List<Long>> counters) {
    NodeStats now = requireNonNull(after.hosts().get(host));
    NodeStats then = before.hosts().getOrDefault(host, now);
    List<Device> devices = new ArrayList<>();
    for (T device : all.apply(now)) {
      T old =
          all.apply(then).stream()
              .filter(other -> Objects.equals(name.apply(other), name.apply(device)))
              .findFirst()
              .orElse(device);
      Map<String, Double> rates = new LinkedHashMap<>();
      for (int i = 0; i < names.size(); i++) {
        rates.put(
            names.get(i),
            rate(
                (double) (counters.apply(device).get(i) - counters.apply(old).get(i)),
                then.sampleTime(),
                now.sampleTime()));
      }
      devices.add(new Device(String.valueOf(name.apply(device)), rates));
    }
    return devices;
  }

  private static String brief(List<Device> devices) {
    return devices.isEmpty()
        ? "-"
        : devices.stream()
            .map(
                device ->
                    device.name()
                        + " "
                        + device.rates().values().stream()
                            .limit(2)
                            .map(rate -> decimal(rate / (1 << 20)))
                            .collect(joining("/")))
            .collect(joining(", "));
  }

  /** To a tenth. A counter that has started over gives none. */
  private static double rate(double amount, Timeval from, Timeval to) {
    double time = seconds(to) - seconds(from);
    return time <= 0 || amount < 0 ? 0 : Math.round(10 * amount / time) / 10.0;
  }

  private static float used(NodeStats host) {
    return host.totalMemory() - host.freeMemory() - host.buffers() - host.cached();
  }

  private static double seconds(Timeval time) {
    return time.seconds() + time.microseconds() / 1e6;
  }

  private static String decimal(double value) {
    return String.valueOf(Math.round(10 * value) / 10.0);
  }

  private static int whole(float value) {
    return Math.round(value);
  }
}
