package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.Combination;
import dev.convene.runtime.client.batch.Placeholders;
import dev.convene.runtime.client.batch.Submission;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Parses one job of a batch: the batch's options, and then its line, with its values in both. */
final class JobParser {
  static final int MAX_LINE = 4 << 20;
  private static final Set<String> SHELLS =
      Set.of("sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh");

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
      refuseCodeInScripts(words, combination);
      ParsedJob parsed = ParsedJob.of(batch.forJob(words, combination::fill), warn);
      return new Submission(parsed.spec(), parsed.style());
    } catch (JobException e) {
      String with = combination.values().isEmpty() ? "" : "with " + combination + ": ";
      throw job.line().error(with + e.failure().message());
    }
  }

  /** In the script of {@code sh -c}, the shell would split or run a value that is no plain word. */
  private static void refuseCodeInScripts(List<String> words, Combination combination)
      throws JobException {
    boolean afterShell = false;
    for (int at = 0; at < words.size() && !combination.values().isEmpty(); at++) {
      String word = words.get(at);
      if (afterShell && isScriptFlag(words.get(at - 1))) {
        afterShell = false;
        for (String name : Placeholders.in(List.of(word))) {
          String value = combination.values().getOrDefault(name, "");
          if (!value.chars().allMatch(JobParser::isPlain)) {
            throw new JobException(
                "the shell would read %s as code; pass it as an argument: sh -c '... \"$1\"' sh {%s}"
                    .formatted(RawText.quoted(value), RawText.printable(name)));
          }
        }
      } else {
        String filled = combination.fill(word);
        afterShell |= SHELLS.contains(filled.substring(filled.lastIndexOf('/') + 1));
      }
    }
  }

  /** Such as {@code -c} or {@code -ec}. */
  private static boolean isScriptFlag(String word) {
    return word.startsWith("-")
        && word.indexOf('c') > 0
        && word.chars().skip(1).allMatch(Character::isLetter);
  }

  private static boolean isPlain(int c) {
    return c > 127 || Character.isLetterOrDigit(c) || "_./+:,=@%-".indexOf(c) >= 0;
  }
}
