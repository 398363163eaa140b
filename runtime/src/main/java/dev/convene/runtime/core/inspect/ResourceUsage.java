package dev.convene.runtime.core.inspect;

import dev.convene.runtime.job.RankSet;
import java.time.Duration;
import java.util.BitSet;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;

/**
 * What a rank has used, including the child processes that it has waited for.
 *
 * @param peakKilobytes the largest resident memory of any one of those processes
 */
public record ResourceUsage(long cpuMicros, long peakKilobytes) {
  /** The factor by which a rank must differ from the median to be named. */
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
    BitSet high = new BitSet();
    BitSet low = new BitSet();
    ranks.forEach(
        (rank, usage) -> {
          long used = measure.applyAsLong(usage);
          high.set(rank, used > Math.max(STANDS_OUT * median, (double) (median + noise)));
          low.set(rank, used < Math.min(median / STANDS_OUT, (double) (median - noise)));
        });
    String against = ", against a median of " + spell.apply(median);
    if (!high.isEmpty()) {
      String most = what + ": up to " + spell.apply(sorted[sorted.length - 1]) + against;
      lines.add(RankSet.of(high).subject("stands", "stand") + " out with more " + most);
    }
    if (!low.isEmpty()) {
      String least = what + ": down to " + spell.apply(sorted[0]) + against;
      lines.add(RankSet.of(low).subject("stands", "stand") + " out with less " + least);
    }
  }

  private static String seconds(long micros) {
    return String.format(Locale.ROOT, "%.2f s", micros / 1e6);
  }

  private static String megabytes(long kilobytes) {
    return String.format(Locale.ROOT, "%.1f MiB", kilobytes / 1024.0);
  }
}
