package dev.convene.cli.batch;

import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.Combination;
import dev.convene.runtime.client.batch.Submission;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.function.Consumer;

/** Parses one job of a batch: the batch's options, and then its line, with its values in both. */
final class JobParser {
  static final int MAX_LINE = 4 << 20;

  private final CommandLine batch;
  private final List<String> sharedWords;

  JobParser(CommandLine batch) {
    this.batch = batch;
    sharedWords = SweepOptions.sharedWords(batch);
  }

  Submission parse(BatchJob job, Consumer<String> warn) throws JobException {
    List<String> words = job.line().words();
    Combination combination = job.combination();
    try {
      if (combination.lengthIn(words) + combination.lengthIn(sharedWords) > MAX_LINE) {
        throw new JobException(
            "its values are longer than the limit of " + (MAX_LINE >> 20) + " MiB");
      }
      ShellScripts.refuseCode(words, combination);
      ParsedJob parsed = ParsedJob.of(batch.forJob(words, combination::fill), warn);
      return new Submission(parsed.spec(), parsed.style());
    } catch (JobException e) {
      String with = combination.values().isEmpty() ? "" : "with " + combination + ": ";
      throw job.line().error(with + e.failure().message());
    }
  }
}
