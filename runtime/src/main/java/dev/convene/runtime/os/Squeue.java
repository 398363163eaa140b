package dev.convene.runtime.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Asks Slurm's controller about a job. It blocks for up to Slurm's own MessageTimeout. */
public final class Squeue {
  private static final String MARK = "convene ";

  private Squeue() {}

  /**
   * The job's line in a format of {@code squeue --format}.
   *
   * @param job the value of SLURM_JOB_ID
   */
  public static String field(String job, String format, Map<String, String> environment)
      throws JobException {
    ProcessBuilder builder =
        new ProcessBuilder(
                "squeue",
                "--noheader",
                "--all",
                "--jobs=" + job,
                "--format=" + MARK + "%A " + format)
            .redirectErrorStream(true)
            .redirectInput(new File("/dev/null"));
    builder.environment().putAll(environment);
    // A user's defaults for squeue could hide the job.
    builder.environment().keySet().removeIf(name -> name.startsWith("SQUEUE_"));
    List<String> lines;
    try {
      lines = new String(builder.start().getInputStream().readAllBytes(), UTF_8).lines().toList();
    } catch (IOException e) {
      throw new JobException("cannot run squeue: " + e.getMessage());
    }
    // The id of an array's last task lists the whole array.
    String start = MARK + job + " ";
    for (String line : lines) {
      if (line.startsWith(start)) {
        return line.substring(start.length());
      }
    }
    String why = lines.isEmpty() ? "" : ": " + RawText.printable(lines.getLast());
    throw new JobException("squeue does not show job " + RawText.printable(job) + why);
  }
}
