package dev.convene.cli.batch;

import dev.convene.cli.format.Table;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.BatchListener;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Counts the results of a batch, for a progress bar on a terminal and for the final summary. */
final class BatchProgress implements BatchListener {
  private static final int BAR = 24;
  private static final int MAX_LISTED = 20;
  private static final long REDRAW_NANOS = 200_000_000;

  private final OptionalLong total;
  private final StandardStreams standardStreams;
  private final long began = System.nanoTime();
  private final List<String> refusals = new ArrayList<>();
  private final SortedMap<BatchJob, String> failures = new TreeMap<>(BatchJob.ORDER);
  private long drawnAt;
  private long passed;
  private long failed;
  private long skipped;

  /** {@code total} is unknown for jobs from stdin. */
  BatchProgress(OptionalLong total, StandardStreams standardStreams) {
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
  public void failed(BatchJob job, String description) {
    failed++;
    failures.put(job, description);
    if (failures.size() > MAX_LISTED) {
      failures.pollLastEntry();
    }
  }

  @Override
  public void refused(String error) {
    failed++;
    if (refusals.size() < MAX_LISTED) {
      refusals.add(error);
    }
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
    long done = passed + failed + skipped;
    double rate = (passed + failed) / seconds();
    String pace =
        (failed == 0 ? "" : ", " + failed + " failed")
            + String.format(Locale.ROOT, ", %.1f jobs/s", rate);
    if (total.isEmpty()) {
      return done + " done" + pace;
    }
    int filled = (int) (BAR * done / Math.max(1, total.getAsLong()));
    Duration left = Duration.ofSeconds((long) Math.ceil((total.getAsLong() - done) / rate));
    String bar = "[" + "#".repeat(filled) + "-".repeat(BAR - filled) + "] " + done + "/";
    return bar + total.getAsLong() + pace + (rate == 0 ? "" : ", " + Table.time(left) + " left");
  }

  List<String> summary(Optional<Failure> stopCause) {
    long unrun = total.orElse(0) - passed - failed - skipped;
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
    List<String> listed =
        Stream.concat(refusals.stream(), failures.values().stream()).limit(MAX_LISTED).toList();
    listed.forEach(failure -> lines.add("  " + failure));
    if (failed > listed.size()) {
      lines.add("  and " + (failed - listed.size()) + " more");
    }
    return lines;
  }

  private double seconds() {
    return (System.nanoTime() - began + 1) / 1e9;
  }
}
