package dev.convene.cli.jobs;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.runtime.core.inspect.Inspection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A job's statistics, with the CPU shares and I/O rates since an earlier sample. Sizes are in MiB.
 *
 * @param size the number of ranks of the job; only those that run are in {@code ranks}
 */
record JobStats(int size, List<Rank> ranks, List<Host> hosts) {
  private static final int SECTOR = 512;

  record Rank(Inspection.Rank rank, ProcessStats stats, double cpuPercent) {
    double cpuSeconds() {
      return seconds(stats.time());
    }
  }

  record Host(String name, NodeStats stats, List<Disk> disks, List<Interface> interfaces) {
    float memoryUsed() {
      return stats.totalMemory() - stats.freeMemory() - stats.buffers() - stats.cached();
    }

    float swapUsed() {
      return stats.swapTotal() - stats.swapFree();
    }
  }

  /** A disk's rates per second. */
  record Disk(
      String name,
      double bytesRead,
      double bytesWritten,
      double reads,
      double writes,
      double millisBusy) {}

  /** A network interface's rates per second. */
  record Interface(
      String name,
      double bytesReceived,
      double bytesSent,
      double packetsReceived,
      double packetsSent,
      double receiveErrors,
      double sendErrors) {}

  private record Interval(Timeval from, Timeval to) {
    /** The change per second, rounded to a tenth. A counter that was reset gives 0. */
    double rate(double before, double after) {
      double time = seconds(to) - seconds(from);
      return time <= 0 || after < before ? 0 : Math.round(10 * (after - before) / time) / 10.0;
    }

    double rate(long before, long after) {
      return rate(0.0, (double) (after - before));
    }
  }

  static JobStats between(Inspection before, Inspection after) {
    Map<Integer, ProcessStats> earlier = new HashMap<>();
    before.ranks().forEach(rank -> rank.sample().ifPresent(old -> earlier.put(rank.rank(), old)));
    List<Rank> ranks = new ArrayList<>();
    for (Inspection.Rank rank : after.ranks()) {
      rank.sample()
          .ifPresent(
              now ->
                  ranks.add(
                      new Rank(
                          rank, now, cpuPercent(earlier.getOrDefault(rank.rank(), now), now))));
    }
    List<Host> hosts = new ArrayList<>();
    after
        .hosts()
        .forEach((name, now) -> hosts.add(host(name, before.hosts().getOrDefault(name, now), now)));
    return new JobStats(after.ranks().size(), ranks, hosts);
  }

  private static double cpuPercent(ProcessStats old, ProcessStats now) {
    return old.pid() != now.pid()
        ? 0
        : new Interval(old.sampleTime(), now.sampleTime())
            .rate(100 * seconds(old.time()), 100 * seconds(now.time()));
  }

  private static Host host(String name, NodeStats old, NodeStats now) {
    Interval interval = new Interval(old.sampleTime(), now.sampleTime());
    return new Host(
        name,
        now,
        now.disks().stream().map(disk -> disk(old, disk, interval)).toList(),
        now.interfaces().stream().map(each -> network(old, each, interval)).toList());
  }

  private static Disk disk(NodeStats before, NodeStats.Disk now, Interval interval) {
    NodeStats.Disk old =
        before.disks().stream()
            .filter(disk -> Objects.equals(disk.name(), now.name()))
            .findFirst()
            .orElse(now);
    return new Disk(
        String.valueOf(now.name()),
        interval.rate(SECTOR * old.sectorsRead(), SECTOR * now.sectorsRead()),
        interval.rate(SECTOR * old.sectorsWritten(), SECTOR * now.sectorsWritten()),
        interval.rate(old.reads(), now.reads()),
        interval.rate(old.writes(), now.writes()),
        interval.rate(old.millisBusy(), now.millisBusy()));
  }

  private static Interface network(NodeStats before, NodeStats.Interface now, Interval interval) {
    NodeStats.Interface old =
        before.interfaces().stream()
            .filter(each -> Objects.equals(each.name(), now.name()))
            .findFirst()
            .orElse(now);
    return new Interface(
        String.valueOf(now.name()),
        interval.rate(old.bytesReceived(), now.bytesReceived()),
        interval.rate(old.bytesSent(), now.bytesSent()),
        interval.rate(old.packetsReceived(), now.packetsReceived()),
        interval.rate(old.packetsSent(), now.packetsSent()),
        interval.rate(old.receiveErrors(), now.receiveErrors()),
        interval.rate(old.sendErrors(), now.sendErrors()));
  }

  private static double seconds(Timeval time) {
    return time.seconds() + time.microseconds() / 1e6;
  }
}
