package dev.convene.benchmarks.comm;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;

/**
 * Turns the ranks' results into a table and two plots. Its arguments are the results file and the
 * folder for the plots.
 */
public final class CommReport {
  private static final List<String> LIBRARIES = List.of("convene", "openmpi", "mpich");
  private static final List<String> NAMES = List.of("Convene", "Open MPI 5", "MPICH 5");
  private static final int MEGABYTES_4 = 4 << 20;

  private record Result(
      String library, String place, String work, int size, double micros, double garbage) {
    static Result parse(String line) {
      String[] words = line.split(" ", -1);
      if (words.length != 7 || !words[2].equals(words[1].equals("far") ? "2" : "1")) {
        throw new IllegalArgumentException("not a result from the hosts that were meant: " + line);
      }
      return new Result(
          words[0],
          words[1],
          words[3],
          Integer.parseInt(words[4]),
          Double.parseDouble(words[5]),
          Double.parseDouble(words[6]));
    }
  }

  private final List<Result> results;

  private CommReport(List<Result> results) {
    this.results = results;
  }

  public static void main(String[] arguments) throws IOException {
    CommReport report =
        new CommReport(
            Files.readAllLines(Path.of(arguments[0])).stream().map(Result::parse).toList());
    report.printTable();
    Path folder = Path.of(arguments[1]);
    report.plot(folder.resolve("comm-latency.svg"), "One-way time (µs)", true, CommReport::micros);
    report.plot(
        folder.resolve("comm-bandwidth.svg"), "Bandwidth (GB/s)", false, CommReport::gigabytes);
  }

  private void printTable() {
    System.out.println(
        "\n| work | " + String.join(" | ", NAMES) + " | to the faster | its quartiles | target |");
    System.out.println("|---|---:|---:|---:|---:|---:|---|");
    row("8-byte ping-pong, µs", "near", "pingpong", 8, CommReport::micros, "at most 0.8");
    row(
        "4 MB ping-pong, GB/s",
        "near",
        "pingpong",
        MEGABYTES_4,
        CommReport::gigabytes,
        "at least 1.2");
    row("all-reduce of 1 double, µs", "near", "allreduce", 1, CommReport::micros, "at most 1");
    row(
        "all-reduce of 1,000,000 doubles, µs",
        "near",
        "allreduce",
        1_000_000,
        CommReport::micros,
        "at most 1");
    if (results.stream().anyMatch(result -> result.place().equals("far"))) {
      row("8-byte ping-pong over TCP, µs", "far", "pingpong", 8, CommReport::micros, "at most 1.2");
      row(
          "4 MB ping-pong over TCP, µs",
          "far",
          "pingpong",
          MEGABYTES_4,
          CommReport::micros,
          "at most 1.2");
    }
    row("from the command to the first message, ms", "near", "first", 8, (_, us) -> us / 1e3, "");
    row("the next 1,000 ping-pongs of 8 bytes, µs", "near", "cold", 1000, CommReport::micros, "");
    List<Double> garbage =
        results.stream()
            .filter(r -> r.library().equals("convene") && r.work().matches("pingpong|allreduce"))
            .map(Result::garbage)
            .toList();
    System.out.printf(
        Locale.ROOT,
        "%nConvene allocated in %d of its %d turns, at most %.3f bytes a call.%n",
        garbage.stream().filter(bytes -> bytes > 0).count(),
        garbage.size(),
        Collections.max(garbage));
  }

  /**
   * Each ratio is to the faster MPI in the same round, because the machine's speed changes between
   * rounds.
   */
  private void row(
      String title, String place, String work, int size, DoubleBinaryOperator unit, String target) {
    List<double[]> times = LIBRARIES.stream().map(l -> times(l, place, work, size)).toList();
    StringBuilder line = new StringBuilder("| " + title);
    for (double[] each : times) {
      BigDecimal shown =
          new BigDecimal(unit.applyAsDouble(size, typical(each)), new MathContext(3));
      line.append(" | ").append(shown.toPlainString());
    }
    double[] ours = times.getFirst();
    double[] faster = new double[ours.length];
    Arrays.setAll(faster, round -> Math.min(times.get(1)[round], times.get(2)[round]));
    double[] ratios =
        IntStream.range(0, ours.length)
            .mapToDouble(
                i -> unit.applyAsDouble(size, ours[i]) / unit.applyAsDouble(size, faster[i]))
            .toArray();
    System.out.printf(
        Locale.ROOT,
        "%s | %.2f | %.2f to %.2f | %s |%n",
        line,
        quantile(ratios, 0.5),
        quantile(ratios, 0.25),
        quantile(ratios, 0.75),
        target);
  }

  private void plot(Path file, String title, boolean logarithmic, DoubleBinaryOperator unit)
      throws IOException {
    List<Integer> sizes =
        results.stream()
            .filter(result -> result.place().equals("near") && result.work().equals("pingpong"))
            .map(Result::size)
            .distinct()
            .sorted()
            .toList();
    List<List<Double>> series =
        LIBRARIES.stream()
            .map(
                library ->
                    sizes.stream()
                        .map(
                            size ->
                                unit.applyAsDouble(
                                    size, typical(times(library, "near", "pingpong", size))))
                        .toList())
            .toList();
    Files.writeString(
        file, new Plot(sizes, series, logarithmic).toSvg(title + ", ping-pong on one host", NAMES));
    System.out.println("Wrote " + file);
  }

  private static double micros(double unusedBytes, double micros) {
    return micros;
  }

  private static double gigabytes(double bytes, double micros) {
    return bytes / micros / 1e3;
  }

  /** In the order of the rounds. */
  private double[] times(String library, String place, String work, int size) {
    return results.stream()
        .filter(r -> r.equals(new Result(library, place, work, size, r.micros(), r.garbage())))
        .mapToDouble(Result::micros)
        .toArray();
  }

  /**
   * The lower quartile. A median would jump between the machine's fast and slow phases differently
   * for each library.
   */
  private static double typical(double[] times) {
    return quantile(times, 0.25);
  }

  private static double quantile(double[] values, double part) {
    return Arrays.stream(values).sorted().toArray()[(int) Math.round(part * (values.length - 1))];
  }
}
