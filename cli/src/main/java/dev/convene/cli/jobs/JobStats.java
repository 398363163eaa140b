package dev.convene.cli.jobs;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.NodeStats.Disk;
import dev.convene.buffer.NodeStats.Interface;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.runtime.core.inspect.Inspection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * A job's statistics, with the CPU shares and I/O rates since an earlier sample. Sizes are in MiB.
 *
 * @param size the number of ranks of the job; only those that run are in {@code ranks}
 */
record JobStats(int size, List<Rank> ranks, List<Host> hosts) {
  /** The bytes of a sector in /proc/diskstats. */
  private static final int SECTOR = 512;

  record Rank(Inspection.Rank rank, ProcessStats stats, double cpuPercent) {
    double cpuSeconds() {
      return seconds(stats.time());
    }
  }

  record Host(
      String name, NodeStats stats, List<Device<Disk>> disks, List<Device<Interface>> interfaces) {
    float memoryUsed() {
      return stats.totalMemory() - stats.freeMemory() - stats.buffers() - stats.cached();
    }

    float swapUsed() {
      return stats.swapTotal() - stats.swapFree();
    }
  }

  static long bytesRead(Disk disk) {
    return SECTOR * disk.sectorsRead();
  }

  static long bytesWritten(Disk disk) {
    return SECTOR * disk.sectorsWritten();
  }

  /** Two samples of a disk or a network interface, so many seconds apart. */
  record Device<T>(String name, T before, T after, double seconds) {
    double rate(ToLongFunction<T> counter) {
      return perSecond(
          (double) (counter.applyAsLong(after) - counter.applyAsLong(before)), seconds);
    }
  }

  static JobStats between(Inspection before, Inspection after) {
    Map<Integer, ProcessStats> earlier = new HashMap<>();
    before.ranks().forEach(rank -> rank.sample().ifPresent(old -> earlier.put(rank.rank(), old)));
    List<Rank> ranks = new ArrayList<>();
    for (Inspection.Rank rank : after.ranks()) {
      if (rank.sample().isPresent()) {
        ProcessStats now = rank.sample().get();
        ranks.add(new Rank(rank, now, cpuPercent(earlier.getOrDefault(rank.rank(), now), now)));
      }
    }
    List<Host> hosts = new ArrayList<>();
    after
        .hosts()
        .forEach((name, now) -> hosts.add(host(name, before.hosts().getOrDefault(name, now), now)));
    return new JobStats(after.ranks().size(), ranks, hosts);
  }

  private static double cpuPercent(ProcessStats old, ProcessStats now) {
    double used = 100 * seconds(now.time()) - 100 * seconds(old.time());
    double time = seconds(now.sampleTime()) - seconds(old.sampleTime());
    return old.pid() == now.pid() ? perSecond(used, time) : 0;
  }

  private static Host host(String name, NodeStats old, NodeStats now) {
    double time = seconds(now.sampleTime()) - seconds(old.sampleTime());
    return new Host(
        name,
        now,
        pair(old.disks(), now.disks(), disk -> String.valueOf(disk.name()), time),
        pair(old.interfaces(), now.interfaces(), each -> String.valueOf(each.name()), time));
  }

  /** Pairs each device with its earlier sample. A new device is paired with itself. */
  private static <T> List<Device<T>> pair(
      List<T> old, List<T> now, Function<T, String> name, double time) {
    Map<String, T> earlier = new HashMap<>();
    old.forEach(each -> earlier.putIfAbsent(name.apply(each), each));
    return now.stream()
        .map(
            each ->
                new Device<>(
                    name.apply(each), earlier.getOrDefault(name.apply(each), each), each, time))
        .toList();
  }

  /** A rate, rounded to a tenth. A counter that was reset gives 0. */
  private static double perSecond(double change, double seconds) {
    return seconds <= 0 || change < 0 ? 0 : Math.round(10 * change / seconds) / 10.0;
  }

  private static double seconds(Timeval time) {
    return time.seconds() + time.microseconds() / 1e6;
  }
}
