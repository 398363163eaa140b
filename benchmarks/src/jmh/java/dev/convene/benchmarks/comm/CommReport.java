package dev.convene.benchmarks.comm;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;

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
  private final boolean hasEarlier;

  private CommReport(List<Result> results) {
    this.results = results;
    hasEarlier = results.stream().anyMatch(result -> result.library().equals("earlier"));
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
    heading(NAMES);
    DoubleBinaryOperator micros = CommReport::micros;
    DoubleBinaryOperator millis = (_, us) -> us / 1e3;
    row("8-byte ping-pong, µs", "near", "pingpong", 8, micros, "at most 0.8");
    row(
        "4 MB ping-pong, GB/s",
        "near",
        "pingpong",
        MEGABYTES_4,
        CommReport::gigabytes,
        "at least 1.2");
    row("all-reduce of 1 double, µs", "near", "allreduce", 1, micros, "at most 1");
    row("all-reduce of 1,000,000 doubles, µs", "near", "allreduce", 1_000_000, micros, "at most 1");
    row("halo exchange, 2 columns of 64 doubles, µs", "halo", "halo", 64, micros, "at most 1");
    row("halo exchange, 2 columns of 1,024 doubles, µs", "halo", "halo", 1024, micros, "at most 1");
    row("8-byte ping-pong over TCP, µs", "far", "pingpong", 8, micros, "at most 1.2");
    row("4 MB ping-pong over TCP, µs", "far", "pingpong", MEGABYTES_4, micros, "at most 1.2");
    row("from the command to the first message, ms", "near", "first", 8, millis, "at most 1");
    row("the same from a .java file, ms", "near", "source", 8, millis, "");
    row("each of the next 1,000 ping-pongs, µs", "near", "cold", 1000, micros, "");
    row("conjugate gradients on 511 by 511 points, ms", "near", "solve", 511, millis, "");
    row("the same from the command to its end, ms", "near", "job", 511, millis, "");
    if (results.stream().anyMatch(result -> result.place().equals("binding"))) {
      heading(List.of("Convene's package mpi", "Open MPI's Java binding", ""));
      row("8-byte ping-pong of an array, µs", "binding", "array", 8, micros, "below 1");
      row("8-byte ping-pong of a direct buffer, µs", "binding", "buffer", 8, micros, "below 1");
      row(
          "4 MB ping-pong of a direct buffer, µs",
          "binding",
          "buffer",
          MEGABYTES_4,
          micros,
          "below 1");
    }
    List<Double> garbage =
        results.stream()
            .filter(r -> r.library().equals("convene") && !r.place().equals("far"))
            .filter(r -> r.work().matches("pingpong|allreduce|halo"))
            .map(Result::garbage)
            .toList();
    System.out.printf(
        Locale.ROOT,
        "%nOn one host, Convene allocated in %d of its %d turns, at most %.3f bytes a call.%n",
        garbage.stream().filter(bytes -> bytes > 0).count(),
        garbage.size(),
        Collections.max(garbage));
  }

  private void heading(List<String> names) {
    System.out.printf(
        "%n| work (medians) | %s | to the faster peer (quartiles) | target |%s%n|---|---:|---:|---:|---:|---|%s%n",
        String.join(" | ", names),
        hasEarlier ? " earlier build | to that (quartiles) |" : "",
        hasEarlier ? "---:|---:|" : "");
  }

  /** Prints nothing for a workload that was left out. */
  private void row(
      String title, String place, String work, int size, DoubleBinaryOperator unit, String target) {
    double[] ours = times("convene", place, work, size);
    if (ours.length == 0) {
      return;
    }
    DoubleUnaryOperator shown = micros -> unit.applyAsDouble(size, micros);
    double[] openMpi = times("openmpi", place, work, size);
    double[] mpich = times("mpich", place, work, size);
    double[] faster = openMpi.clone();
    for (int round = 0; round < mpich.length; round++) {
      faster[round] = Math.min(faster[round], mpich[round]);
    }
    List<String> cells = new ArrayList<>(List.of(title));
    Stream.of(ours, openMpi, mpich).forEach(times -> cells.add(median(times, shown)));
    cells.addAll(List.of(ratio(ours, faster, shown), target));
    if (hasEarlier) {
      double[] earlier = times("earlier", place, work, size);
      cells.addAll(List.of(median(earlier, shown), ratio(ours, earlier, shown)));
    }
    System.out.println("| " + String.join(" | ", cells) + " |");
  }

  private static String median(double[] times, DoubleUnaryOperator shown) {
    return times.length == 0
        ? ""
        : new BigDecimal(shown.applyAsDouble(quantile(times, 0.5)), new MathContext(3))
            .toPlainString();
  }

  /**
   * Each ratio is of two times of one round, because the machine's speed changes between rounds.
   */
  private static String ratio(double[] ours, double[] theirs, DoubleUnaryOperator shown) {
    if (theirs.length == 0) {
      return "";
    }
    double[] ratios = new double[ours.length];
    Arrays.setAll(ratios, i -> shown.applyAsDouble(ours[i]) / shown.applyAsDouble(theirs[i]));
    return String.format(
        Locale.ROOT,
        "%.2f (%.2f to %.2f)",
        quantile(ratios, 0.5),
        quantile(ratios, 0.25),
        quantile(ratios, 0.75));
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
                                    size, quantile(times(library, "near", "pingpong", size), 0.5)))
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

  /** It interpolates, so the median of an even number of values is the mean of the middle two. */
  private static double quantile(double[] values, double part) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    double at = part * (sorted.length - 1);
    double below = sorted[(int) at];
    return below + (at - (int) at) * (sorted[(int) Math.ceil(at)] - below);
  }
}
