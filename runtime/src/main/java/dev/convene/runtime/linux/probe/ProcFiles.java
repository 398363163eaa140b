package dev.convene.runtime.linux.probe;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.buffer.bytes.RawText;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What {@code /proc} tells. Whatever cannot be read, as of a process that has just gone, is empty
 * or 0.
 */
public final class ProcFiles {
  /** The unit of times in {@code /proc}, whatever the kernel's own tick. */
  private static final int TICKS = 100;

  private static final int LONGEST_NAME = 31;
  private static final int MAX_SEARCHED = 32;

  private ProcFiles() {}

  /**
   * The process that does a rank's work: under any wrappers, the first with a parallel library, or
   * else the head of the pipeline that they wait for.
   */
  public static int program(int rank) {
    List<Integer> family = new ArrayList<>(List.of(rank));
    for (int next = 0; next < family.size() && next < MAX_SEARCHED; next++) {
      family.addAll(children(family.get(next)));
      if (family.size() > 1 && hasMapped(family.get(next), "/libmpi", "/libpmi", "/libjvm.so")) {
        return family.get(next);
      }
    }
    int pid = rank;
    for (List<Integer> below = children(pid);
        family.size() > 1 && !below.isEmpty() && isWrapper(pid);
        below = children(pid)) {
      pid = below.getFirst();
    }
    return pid;
  }

  private static List<Integer> children(int pid) {
    String list = read(pid + "/task/" + pid + "/children").strip();
    return list.isEmpty() ? List.of() : Stream.of(words(list)).map(Integer::valueOf).toList();
  }

  /** The most resident memory that a process has had since it began its program. */
  public static long peakKilobytes(int pid) {
    return number(read(pid + "/status"), "VmHWM");
  }

  /** The CPU time that a process has used so far. */
  public static long cpuMicros(int pid) {
    return sample("", 0, pid)
        .map(stats -> stats.time().seconds() * 1_000_000 + stats.time().microseconds())
        .orElse(0L);
  }

  static boolean hasMapped(int pid, String... names) {
    String maps = read(pid + "/maps");
    return Stream.of(names).anyMatch(maps::contains);
  }

  static Optional<ProcessStats> sample(String host, int rank, int pid) {
    String stat = read(pid + "/stat");
    // The name may hold anything, brackets too. After it, the third field comes first.
    int close = stat.lastIndexOf(')');
    String[] fields = words(stat.substring(close + 1));
    if (fields.length < 37) {
      return Optional.empty();
    }
    String status = read(pid + "/status");
    long ticks = Long.parseLong(fields[11]) + Long.parseLong(fields[12]);
    return Optional.of(
        new ProcessStats(
            host.substring(0, Math.min(host.length(), LONGEST_NAME)),
            rank,
            pid,
            stat.substring(stat.indexOf('(') + 1, close),
            fields[0].charAt(0),
            new Timeval(ticks / TICKS, ticks % TICKS * (1_000_000 / TICKS)),
            Integer.parseInt(fields[15]),
            (short) Math.min(Integer.parseInt(fields[17]), Short.MAX_VALUE),
            megabytes(read(pid + "/smaps_rollup"), "Pss"),
            megabytes(status, "VmSize"),
            megabytes(status, "VmRSS"),
            megabytes(status, "VmPeak"),
            Short.parseShort(fields[36]),
            now()));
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
        now(),
        disks,
        interfaces);
  }

  /** What Linux alone can say of where a process is, such as {@code sleeping in pipe_read}. */
  static String state(int pid) {
    String state = field(read(pid + "/status"), "State").replaceAll(".*\\(|\\)", "");
    String channel = read(pid + "/wchan").strip();
    return (state.isEmpty() ? "gone" : state)
        + (channel.length() > 1 ? " in the kernel's " + channel : "");
  }

  /** The value of a {@code Name: value} line. */
  static String field(String text, String name) {
    int start = ("\n" + text).indexOf("\n" + name + ":");
    return start < 0
        ? ""
        : text.substring(start + name.length() + 1, (text + "\n").indexOf('\n', start)).strip();
  }

  static String read(String path) {
    try (InputStream in = new FileInputStream("/proc/" + path)) {
      return RawText.decode(in.readAllBytes());
    } catch (IOException goneOrNotOurs) {
      return "";
    }
  }

  /** One that does nothing but wait for its child. */
  private static boolean isWrapper(int pid) {
    String channel = read(pid + "/wchan");
    return channel.contains("wait")
        || channel.contains("sigsuspend")
        || read(pid + "/comm").strip().endsWith("sh");
  }

  private static long number(String text, String name) {
    String value = field(text, name);
    return value.isEmpty() ? 0 : Long.parseLong(value.substring(0, (value + " ").indexOf(' ')));
  }

  private static float megabytes(String text, String name) {
    return number(text, name) / 1024f;
  }

  private static long[] numbers(String[] words, int first) {
    return Stream.of(words).skip(first).mapToLong(Long::parseUnsignedLong).toArray();
  }

  private static String[] words(String text) {
    List<String> words = new ArrayList<>(List.of(text.strip().split(" ", -1)));
    words.subList(1, words.size()).removeIf(String::isEmpty);
    return words.stream().map(String::strip).toArray(String[]::new);
  }

  private static Timeval now() {
    Instant now = Instant.now();
    return new Timeval(now.getEpochSecond(), now.getNano() / 1000);
  }
}
