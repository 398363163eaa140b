package dev.convene.cli.batch;

import dev.convene.cli.format.Table;
import dev.convene.runtime.client.batch.BatchScheduler;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;

/** Counts the results of a batch, for a progress bar on a terminal and for the final summary. */
final class BatchProgress implements BatchScheduler.Listener {
  private static final int BAR = 24;
  private static final int MAX_LISTED = 20;
  private static final long REDRAW_NANOS = 200_000_000;

  private final OptionalInt total;
  private final StandardStreams standardStreams;
  private final long began = System.nanoTime();
  private final SortedMap<Integer, String> failures = new TreeMap<>();
  private long drawnAt;
  private int refused;
  private int passed;
  private int failed;
  private int skipped;

  /** {@code total} is unknown for jobs from stdin. */
  BatchProgress(OptionalInt total, StandardStreams standardStreams) {
    this.standardStreams = standardStreams;
    this.total = total;
  }

  @Override
  public void passed() {
    passed++;
  }

  @Override
  public void skipped() {
    skipped++;
  }

  @Override
  public void failed(int line, String description) {
    failed++;
    failures.put(line, description);
    if (failures.size() > MAX_LISTED) {
      failures.pollLastEntry();
    }
  }

  /** A refusal has no line number here, so it gets a negative key and is listed first. */
  @Override
  public void refused(String error) {
    failed(Integer.MIN_VALUE + refused++, error);
  }

  @Override
  public void tick() {
    if (standardStreams.hasStatusLine() && System.nanoTime() - drawnAt > REDRAW_NANOS) {
      drawnAt = System.nanoTime();
      standardStreams.status(progress());
    }
  }

  boolean allPassed() {
    return failed == 0;
  }

  private String progress() {
    int done = passed + failed + skipped;
    double rate = (passed + failed) / seconds();
    String pace =
        (failed == 0 ? "" : ", " + failed + " failed")
            + String.format(Locale.ROOT, ", %.1f jobs/s", rate);
    if (total.isEmpty()) {
      return done + " done" + pace;
    }
    int filled = (int) ((long) BAR * done / Math.max(1, total.getAsInt()));
    Duration left = Duration.ofSeconds((long) Math.ceil((total.getAsInt() - done) / rate));
    String bar = "[" + "#".repeat(filled) + "-".repeat(BAR - filled) + "] " + done + "/";
    return bar + total.getAsInt() + pace + (rate == 0 ? "" : ", " + Table.time(left) + " left");
  }

  List<String> summary(Optional<Failure> stopCause) {
    int unrun = total.orElse(0) - passed - failed - skipped;
    List<String> lines = new ArrayList<>();
    if (stopCause.isPresent()) {
      Failure cause = stopCause.get();
      String why =
          cause instanceof Failure.Cancelled(Signal signal) ? "it got " + signal : cause.message();
      ("the batch stopped short: " + why).lines().forEach(lines::add);
    }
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
