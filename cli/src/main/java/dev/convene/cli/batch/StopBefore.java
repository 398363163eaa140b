package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Squeue;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code --stop-before TIME}: finds the time after which a batch starts no job. */
final class StopBefore {
  /** squeue's {@code [[DAYS-]HOURS:]MINUTES:SECONDS}. */
  private static final Pattern TIME_LEFT =
      Pattern.compile("(?:(?:(\\d{1,6})-)?(\\d{1,2}):)?(\\d{1,2}):(\\d\\d)");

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
      return timeLeft(Squeue.field(job, "%L", environment))
          .map(left -> now.plus(left).minus(margin));
    } catch (JobException e) {
      throw new JobException("--stop-before cannot find the allocation's end: " + e.getMessage());
    }
  }

  static Optional<Duration> timeLeft(String text) throws JobException {
    Matcher time = TIME_LEFT.matcher(text);
    if (time.matches()) {
      return Optional.of(
          Duration.ofDays(number(time, 1))
              .plusHours(number(time, 2))
              .plusMinutes(number(time, 3))
              .plusSeconds(number(time, 4)));
    }
    return switch (text) {
      case "UNLIMITED" -> Optional.empty();
      // The limit has passed, and the site's OverTimeLimit lets the job run on.
      case "INVALID" -> Optional.of(Duration.ZERO);
      default -> throw new JobException("squeue gives the time left as " + RawText.quoted(text));
    };
  }

  private static int number(Matcher time, int group) {
    return time.group(group) == null ? 0 : Integer.parseInt(time.group(group));
  }
}
