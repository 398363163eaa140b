package dev.convene.benchmarks.comm;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleBinaryOperator;

/**
 * Turns the lines of results into a table and two plots. Its arguments are their file and folder.
 */
public final class Report {
  private static final List<String> LIBRARIES = List.of("convene", "openmpi", "mpich");
  private static final List<String> NAMES = List.of("Convene", "Open MPI 5", "MPICH 5");
  private static final int MEGABYTES_4 = 4 << 20;

  private record Result(String library, String place, String work, int size, double value) {
    static Result parse(String line) {
      String[] words = line.split(" ", -1);
      if (words.length != 6 || !words[2].equals(words[1].equals("far") ? "2" : "1")) {
        throw new IllegalArgumentException("not a result from the hosts that were meant: " + line);
      }
      return new Result(
          words[0], words[1], words[3], Integer.parseInt(words[4]), Double.parseDouble(words[5]));
    }
  }

  private final List<Result> results;

  private Report(List<Result> results) {
    this.results = results;
  }

  public static void main(String[] arguments) throws IOException {
    Report report =
        new Report(Files.readAllLines(Path.of(arguments[0])).stream().map(Result::parse).toList());
    report.printTable();
    Path folder = Path.of(arguments[1]);
    report.plot(folder.resolve("comm-latency.svg"), "One-way time (µs)", true, Report::micros);
    report.plot(folder.resolve("comm-bandwidth.svg"), "Bandwidth (GB/s)", false, Report::gigabytes);
  }

  private void printTable() {
    System.out.println("\n| work | " + String.join(" | ", NAMES) + " | to the faster | target |");
    System.out.println("|---|---:|---:|---:|---:|---|");
    row("8-byte ping-pong, µs", "near", "pingpong", 8, Report::micros, "at most 0.8");
    row("4 MB ping-pong, GB/s", "near", "pingpong", MEGABYTES_4, Report::gigabytes, "at least 1.2");
    row("all-reduce of 1 double, µs", "near", "allreduce", 1, Report::micros, "at most 1");
    row(
        "all-reduce of 1,000,000 doubles, µs",
        "near",
        "allreduce",
        1_000_000,
        Report::micros,
        "at most 1");
    if (results.stream().anyMatch(result -> result.place().equals("far"))) {
      row("8-byte ping-pong over TCP, µs", "far", "pingpong", 8, Report::micros, "at most 1.2");
      row(
          "4 MB ping-pong over TCP, µs",
          "far",
          "pingpong",
          MEGABYTES_4,
          Report::micros,
          "at most 1.2");
    }
    row("from the command to the first message, ms", "near", "first", 8, (_, us) -> us / 1e3, "");
    row("the next 1,000 ping-pongs of 8 bytes, µs", "near", "cold", 1000, Report::micros, "");
    double garbage =
        results.stream()
            .filter(result -> result.work().equals("garbage"))
            .mapToDouble(Result::value)
            .max()
            .orElseThrow();
    System.out.printf(
        Locale.ROOT, "%nBytes allocated in a call, in the worst run: %.3f%n", garbage);
  }

  private void row(
      String title, String place, String work, int size, DoubleBinaryOperator unit, String target) {
    double[] micros = LIBRARIES.stream().mapToDouble(l -> median(l, place, work, size)).toArray();
    StringBuilder line = new StringBuilder("| " + title);
    for (double each : micros) {
      BigDecimal shown = new BigDecimal(unit.applyAsDouble(size, each), new MathContext(3));
      line.append(" | ").append(shown.toPlainString());
    }
    double faster = Math.min(micros[1], micros[2]);
    double ratio = unit.applyAsDouble(size, micros[0]) / unit.applyAsDouble(size, faster);
    System.out.printf(Locale.ROOT, "%s | %.2f | %s |%n", line, ratio, target);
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
                                unit.applyAsDouble(size, median(library, "near", "pingpong", size)))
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

  private double median(String library, String place, String work, int size) {
    double[] values =
        results.stream()
            .filter(r -> r.equals(new Result(library, place, work, size, r.value())))
            .mapToDouble(Result::value)
            .sorted()
            .toArray();
    return (values[values.length / 2] + values[(values.length - 1) / 2]) / 2;
  }
}
