package dev.convene.cli.batch;

import dev.convene.cli.format.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;

/** How far a batch has got, as a progress bar and in the end as a summary. */
final class BatchProgress {
  private static final int BAR = 24;
  private static final int MAX_LISTED = 20;

  private final OptionalInt total;
  private final long began = System.nanoTime();
  private final SortedMap<Integer, String> failures = new TreeMap<>();
  private int refused;
  private int passed;
  private int failed;
  private int skipped;

  /** {@code total} is unknown for jobs from stdin. */
  BatchProgress(OptionalInt total) {
    this.total = total;
  }

  void pass() {
    passed++;
  }

  void skip() {
    skipped++;
  }

  void fail(int line, String what) {
    failed++;
    failures.put(line, what);
    if (failures.size() > MAX_LISTED) {
      failures.pollLastEntry();
    }
  }

  /** A line from stdin was no job. Such errors have their own numbers, and are listed first. */
  void refuse(String error) {
    fail(Integer.MIN_VALUE + refused++, error);
  }

  boolean allPassed() {
    return failed == 0;
  }

  String progress() {
    int done = passed + failed + skipped;
    double rate = (passed + failed) / seconds();
    String pace =
        (failed == 0 ? "" : ", " + failed + " failed")
            + String.format(Locale.ROOT, ", %.1f jobs/s", rate);
    if (total.isEmpty()) {
      return done + " done" + pace;
    }
    int filled = (int) ((long) BAR * done / Math.max(1, total.getAsInt()));
    String left =
        rate == 0
            ? ""
            : ", "
                + Table.time(Duration.ofSeconds((long) Math.ceil((total.getAsInt() - done) / rate)))
                + " left";
    return "["
        + "#".repeat(filled)
        + "-".repeat(BAR - filled)
        + "] "
        + done
        + "/"
        + total.getAsInt()
        + pace
        + left;
  }

  List<String> summary() {
    int unrun = total.orElse(0) - passed - failed - skipped;
    List<String> lines = new ArrayList<>();
    lines.add(
        passed
            + " passed, "
            + failed
            + " failed"
            + (skipped > 0 ? ", " + skipped + " skipped as passed before" : "")
            + (unrun > 0 ? ", " + unrun + " not run to the end" : "")
            + String.format(Locale.ROOT, ", in %.1f s", seconds()));
    failures.values().forEach(failure -> lines.add("  " + failure));
    if (failed > failures.size()) {
      lines.add("  and " + (failed - failures.size()) + " more");
    }
    return lines;
  }

  private double seconds() {
    return (System.nanoTime() - began + 1) / 1e9;
  }
}
