package dev.convene.benchmarks.buffer;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Runs the benchmarks, given JMH's options, and prints their results as two tables. */
public final class BufferReport {
  private final Collection<RunResult> results;

  private BufferReport(Collection<RunResult> results) {
    this.results = results;
  }

  public static void main(String[] arguments) throws CommandLineOptionException, RunnerException {
    Locale.setDefault(Locale.ROOT);
    var options =
        new OptionsBuilder()
            .parent(new CommandLineOptions(arguments))
            .include(BufferReport.class.getPackageName())
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true);
    BufferReport report = new BufferReport(new Runner(options.build()).run());
    report.printRatios();
    report.printGrowth();
  }

  private void printRatios() {
    String row = "%-14s %-7s %16s %16s %14s%n";
    System.out.printf("%n" + row, "values", "", "Convene, us", "libopen-pal, us", "times as fast");
    for (RunResult run : runs(ConveneBenchmark.class, "pack")) {
      String type = run.getParams().getParam("type");
      String values = Workload.of(type).count() + " " + type;
      double conveneTotal = 0;
      double openPalTotal = 0;
      for (String operation : List.of("pack", "unpack")) {
        Result<?> convene = time(ConveneBenchmark.class, operation, type);
        Result<?> openPal = time(OpenPalBenchmark.class, operation, type);
        String ratio = ratio(openPal.getScore(), convene.getScore());
        System.out.printf(row, values, operation, spread(convene), spread(openPal), ratio);
        conveneTotal += convene.getScore();
        openPalTotal += openPal.getScore();
      }
      System.out.printf(row, values, "both", "", "", ratio(openPalTotal, conveneTotal));
    }
  }

  private void printGrowth() {
    System.out.printf("%n%11s %12s %24s%n", "buffer, KiB", "ns a byte", "bytes allocated a byte");
    for (RunResult run : runs(GrowthBenchmark.class, "fillAndEmpty")) {
      long kibibytes = Long.parseLong(run.getParams().getParam("kibibytes"));
      double bytes = 1024.0 * kibibytes;
      Result<?> allocated = requireNonNull(run.getSecondaryResults().get("gc.alloc.rate.norm"));
      System.out.printf(
          "%11d %12.3f %24.2f%n",
          kibibytes,
          1000 * run.getPrimaryResult().getScore() / bytes,
          allocated.getScore() / bytes);
    }
  }

  private Result<?> time(Class<?> side, String operation, String type) {
    return runs(side, operation).stream()
        .filter(run -> run.getParams().getParam("type").equals(type))
        .findFirst()
        .orElseThrow()
        .getPrimaryResult();
  }

  private List<RunResult> runs(Class<?> benchmark, String method) {
    String name = benchmark.getName() + "." + method;
    return results.stream().filter(run -> run.getParams().getBenchmark().equals(name)).toList();
  }

  /** The mean, and half of JMH's 99.9% confidence interval. */
  private static String spread(Result<?> time) {
    return "%.0f +- %.0f".formatted(time.getScore(), time.getScoreError());
  }

  private static String ratio(double openPal, double convene) {
    return "%.2f".formatted(openPal / convene);
  }
}
