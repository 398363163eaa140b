package dev.convene.trace.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.ranklog.log.LogHeader;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * The launcher's facts about a traced job, from job.properties and the HOST.clock files.
 *
 * @param ended in nanoseconds since 1970, or 0 if the launcher did not see the end
 * @param failure why the job failed, or empty
 * @param clockOffsets the nanoseconds to add to each host's time of day to get the launcher's
 */
public record JobManifest(
    String command, long ended, String failure, Map<String, Long> clockOffsets) {
  /** A host's clock offset is in a file with the host's name and this suffix. */
  public static final String CLOCK_SUFFIX = ".clock";

  /** Reads the files. Logs can be analyzed without them, so an absent or empty file is no error. */
  public static JobManifest read(Path file, List<Path> clockFiles) throws IOException {
    Path reading = file;
    try {
      Properties all = new Properties();
      all.load(new StringReader(Files.exists(file) ? text(file) : ""));
      long ended = Long.parseLong(all.getProperty("ended", "0"));
      Map<String, Long> clocks = new HashMap<>();
      for (Path clock : clockFiles) {
        reading = clock;
        String name = clock.getFileName().toString();
        String host = name.substring(0, name.length() - CLOCK_SUFFIX.length());
        clocks.put(host, Files.size(clock) == 0 ? 0 : Long.parseLong(text(clock).strip()));
      }
      return new JobManifest(
          all.getProperty("command", ""), ended, all.getProperty("failure", ""), clocks);
    } catch (IllegalArgumentException e) {
      throw new IOException(reading + " is damaged: " + e.getMessage(), e);
    }
  }

  /** Writes job.properties. The runtime writes the clock files. */
  public static void write(Path file, String command, long ended, String failure)
      throws IOException {
    Properties all = new Properties();
    all.setProperty("command", command);
    all.setProperty("ended", String.valueOf(ended));
    all.setProperty("failure", failure);
    StringWriter text = new StringWriter();
    all.store(text, null);
    Files.write(file, text.toString().getBytes(UTF_8));
  }

  /** What to add to the times in a log to get the launcher's. */
  long clockOffset(LogHeader log) {
    return clockOffsets.getOrDefault(log.host(), 0L);
  }

  /** When a log began, by the launcher's clock. */
  long startTime(LogHeader log) {
    return log.originTime() + clockOffset(log);
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
