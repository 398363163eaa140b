package dev.convene.runtime.os.probe;

import static dev.convene.runtime.os.probe.ProcFiles.number;
import static dev.convene.runtime.os.probe.ProcFiles.read;
import static dev.convene.runtime.os.probe.ProcFiles.words;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Samples the statistics of a process and of this host from {@code /proc}. */
final class ProcSamples {
  private static final int LONGEST_NAME = 31;

  private ProcSamples() {}

  static ProcessStats of(String host, int rank, int pid, ProcStat stat) {
    String status = read(pid + "/status");
    return new ProcessStats(
        host.substring(0, Math.min(host.length(), LONGEST_NAME)),
        rank,
        pid,
        stat.name(),
        stat.state(),
        new Timeval(stat.cpuMicros() / 1_000_000, stat.cpuMicros() % 1_000_000),
        stat.priority(),
        (short) Math.min(stat.threads(), Short.MAX_VALUE),
        megabytes(read(pid + "/smaps_rollup"), "Pss"),
        megabytes(status, "VmSize"),
        megabytes(status, "VmRSS"),
        megabytes(status, "VmPeak"),
        (short) stat.processor(),
        timeval(stat.time()));
  }

  static NodeStats host() {
    String[] load = words(read("loadavg") + " 0 0 0");
    String memory = read("meminfo");
    List<NodeStats.Disk> disks = new ArrayList<>();
    for (String line : read("diskstats").lines().toList()) {
      String[] f = words(line);
      long[] n = numbers(f, 3);
      // Whole disks that have been used, and not their partitions.
      if (n.length >= 11
          && n[0] + n[4] > 0
          && Files.exists(Path.of("/sys/block", f[2].replace('/', '!')))) {
        disks.add(
            new NodeStats.Disk(
                f[2], n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9], n[10]));
      }
    }
    List<NodeStats.Interface> interfaces = new ArrayList<>();
    for (String line : read("net/dev").lines().filter(each -> each.contains(":")).toList()) {
      long[] n = numbers(words(line.substring(line.lastIndexOf(':') + 1)), 0);
      interfaces.add(
          new NodeStats.Interface(
              line.substring(0, line.lastIndexOf(':')).strip(),
              n[0],
              n[1],
              n[2],
              n[8],
              n[9],
              n[10]));
    }
    return new NodeStats(
        Float.parseFloat(load[0]),
        Float.parseFloat(load[1]),
        Float.parseFloat(load[2]),
        megabytes(memory, "MemTotal"),
        megabytes(memory, "MemFree"),
        megabytes(memory, "Buffers"),
        megabytes(memory, "Cached"),
        megabytes(memory, "SwapCached"),
        megabytes(memory, "SwapTotal"),
        megabytes(memory, "SwapFree"),
        megabytes(memory, "Mapped"),
        timeval(Instant.now()),
        disks,
        interfaces);
  }

  private static float megabytes(String text, String name) {
    return number(text, name) / 1024f;
  }

  private static long[] numbers(String[] words, int first) {
    return Stream.of(words).skip(first).mapToLong(Long::parseUnsignedLong).toArray();
  }

  private static Timeval timeval(Instant time) {
    return new Timeval(time.getEpochSecond(), time.getNano() / 1000);
  }
}
