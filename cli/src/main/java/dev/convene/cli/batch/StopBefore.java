package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code --stop-before TIME}: finds the time after which a batch starts no job. */
final class StopBefore {
  private static final String TIME = "(?:\\d{1,6}-)?\\d\\d:\\d\\d:\\d\\d";

  record Times(Duration used, Duration limit) {}

  private StopBefore() {}

  /** It is empty if the allocation has no time limit. */
  static Optional<Instant> lastStart(Settings all, Map<String, String> environment)
      throws JobException {
    Duration margin = all.time(Option.STOP_BEFORE, Duration.ZERO);
    String job = environment.get("SLURM_JOB_ID");
    if (job == null) {
      throw new JobException(
          "--stop-before needs a Slurm allocation to tell its end, and SLURM_JOB_ID is not set");
    }
    Instant now = Instant.now();
    try {
      // SLURM_JOB_END_TIME is new in Slurm 23.02, and misses a later change of the limit.
      String shown = CommandOutput.of(List.of("scontrol", "show", "job", job), environment);
      Times times = times(job, shown).orElse(null);
      if (times != null && margin.compareTo(times.limit()) >= 0) {
        throw all.last(Option.STOP_BEFORE)
            .orElseThrow()
            .needs(
                "less than the allocation's time limit of " + times.limit().toMinutes() + " min");
      }
      return Optional.ofNullable(times)
          .map(known -> now.plus(known.limit()).minus(known.used()).minus(margin));
    } catch (IOException e) {
      throw new JobException("--stop-before cannot find the allocation's end: " + e.getMessage());
    }
  }

  /** Reads what scontrol shows, which may be all tasks of an array. */
  static Optional<Times> times(String job, String shown) throws IOException {
    Matcher times =
        Pattern.compile(
                "(?ms)^JobId=%s .*?^ +RunTime=(%s) TimeLimit=(%s|UNLIMITED|Partition_Limit) "
                    .formatted(Pattern.quote(job), TIME, TIME))
            .matcher(shown);
    if (!times.find()) {
      throw new IOException("scontrol shows no time limit for job " + RawText.quoted(job));
    }
    return times.group(2).matches(TIME)
        ? Optional.of(new Times(duration(times.group(1)), duration(times.group(2))))
        : Optional.empty();
  }

  private static Duration duration(String time) {
    String[] parts = (time.contains("-") ? time : "0-" + time).split("[-:]", -1);
    return Duration.parse("P%sDT%sH%sM%sS".formatted((Object[]) parts));
  }
}
