package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Table;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.BatchJobs;
import dev.convene.runtime.client.batch.BatchLog;
import dev.convene.runtime.client.batch.Placeholders;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Commands;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** {@code convene batch --dry-run}: prints the jobs that would run, and changes no file. */
final class BatchDryRun {
  private static final int CHUNK = 1 << 16;

  private BatchDryRun() {}

  /** {@code passed} is the log from which the batch would resume. */
  static void print(CommandLine batch, Sweep sweep, BatchInput input, Optional<BatchLog> passed)
      throws JobException {
    List<String> options = optionsWithNames(batch, sweep);
    BatchJobs jobs = new BatchJobs(input.lines(), sweep, passed.isPresent());
    JobParser parser = new JobParser(batch);
    StringBuilder text = new StringBuilder();
    long printed = 0;
    long skipped = 0;
    try {
      for (BatchJob job = jobs.next(); job != null; job = jobs.next()) {
        if (passed.isPresent() && passed.get().hasPassed(job)) {
          skipped++;
          continue;
        } else if (input.total().isEmpty()) {
          // Only a file has been checked.
          parser.parse(job, warning -> {});
        }
        List<String> words = new ArrayList<>(options);
        words.addAll(job.line().words());
        text.append(RawText.printable(Commands.format(job.combination().fill(words)))).append('\n');
        printed++;
        if (text.length() > CHUNK || input.total().isEmpty()) {
          StandardStreams.print(text.toString());
          text.setLength(0);
        }
      }
    } catch (UncheckedIOException e) {
      throw new JobException("cannot read stdin: " + e.getMessage());
    }
    StandardStreams.print(text.toString());
    if (!batch.all().has(Option.QUIET)) {
      StandardStreams.sayNow(
          Table.count(printed, "job")
              + " would run"
              + (skipped > 0 ? ", " + skipped + " skipped as passed before" : ""));
    }
  }

  /** The batch's options that differ from job to job. The others may hold secrets. */
  private static List<String> optionsWithNames(CommandLine batch, Sweep sweep) {
    List<String> words = new ArrayList<>();
    for (Setting setting : batch.optionsForEachJob()) {
      if (Placeholders.in(setting.values()).stream().anyMatch(sweep::declares)) {
        words.add(setting.ownFlag());
        words.addAll(setting.values());
      }
    }
    return words;
  }
}
