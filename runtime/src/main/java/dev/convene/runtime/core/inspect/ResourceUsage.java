package dev.convene.runtime.core.inspect;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.RankSet;
import java.time.Duration;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;

/**
 * What a rank has used in all, with the processes that it has waited for.
 *
 * @param peakKilobytes the most resident memory of any one of those
 */
public record ResourceUsage(long cpuMicros, long peakKilobytes) {
  /** How far from the median a rank must be to be named. */
  private static final double STANDS_OUT = 1.5;

  /** A job's totals, and the ranks that stand out. */
  public static String report(Duration wall, Map<Integer, ResourceUsage> ranks) {
    long cpu = ranks.values().stream().mapToLong(ResourceUsage::cpuMicros).sum();
    LongSummaryStatistics memory =
        ranks.values().stream().mapToLong(ResourceUsage::peakKilobytes).summaryStatistics();
    StringJoiner lines = new StringJoiner("\n");
    lines.add(
        "wall time "
            + seconds(wall.toNanos() / 1000)
            + ", CPU time "
            + seconds(cpu)
            + ", peak memory "
            + megabytes(ranks.isEmpty() ? 0 : memory.getMax())
            + " in one rank and "
            + megabytes(memory.getSum())
            + " summed over "
            + ranks.size());
    outliers(ranks, ResourceUsage::cpuMicros, 100_000, "CPU time", ResourceUsage::seconds, lines);
    outliers(
        ranks,
        ResourceUsage::peakKilobytes,
        10_240,
        "peak memory",
        ResourceUsage::megabytes,
        lines);
    return lines.toString();
  }

  private static void outliers(
      Map<Integer, ResourceUsage> ranks,
      ToLongFunction<ResourceUsage> measure,
      long noise,
      String what,
      LongFunction<String> spell,
      StringJoiner lines) {
    long[] sorted = ranks.values().stream().mapToLong(measure).sorted().toArray();
    long median = sorted.length == 0 ? 0 : sorted[(sorted.length - 1) / 2];
    IntToLongFunction of = rank -> measure.applyAsLong(requireNonNull(ranks.get(rank)));
    RankSet high =
        RankSet.of(
            ranks.keySet().stream()
                .mapToInt(rank -> rank)
                .filter(
                    rank ->
                        of.applyAsLong(rank)
                            > Math.max(STANDS_OUT * median, (double) (median + noise))));
    RankSet low =
        RankSet.of(
            ranks.keySet().stream()
                .mapToInt(rank -> rank)
                .filter(
                    rank ->
                        of.applyAsLong(rank)
                            < Math.min(median / STANDS_OUT, (double) (median - noise))));
    if (!high.isEmpty()) {
      lines.add(
          high.subject("stands", "stand")
              + " out with more "
              + what
              + ": up to "
              + spell.apply(sorted[sorted.length - 1])
              + ", against a median of "
              + spell.apply(median));
    }
    if (!low.isEmpty()) {
      lines.add(
          low.subject("stands", "stand")
              + " out with less "
              + what
              + ": down to "
              + spell.apply(sorted[0])
              + ", against a median of "
              + spell.apply(median));
    }
  }

  private static String seconds(long micros) {
    return String.format(Locale.ROOT, "%.2f s", micros / 1e6);
  }

  private static String megabytes(long kilobytes) {
    return String.format(Locale.ROOT, "%.1f MiB", kilobytes / 1024.0);
  }
}
