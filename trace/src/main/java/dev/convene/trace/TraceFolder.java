package dev.convene.trace;

import dev.convene.ranklog.log.LogFile;
import dev.convene.ranklog.log.LogWriter;
import dev.convene.trace.model.JobManifest;
import dev.convene.trace.model.Trace;
import dev.convene.trace.report.Analysis;
import dev.convene.trace.report.Findings;
import dev.convene.trace.report.TimeRange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A trace on disk: the ranks' logs in {@code logs}, and beside that the results made from them. */
public record TraceFolder(Path path) {
  /** The variables that tell a rank where to write its log, and how many bytes it may have. */
  public static final String FOLDER_VARIABLE = LogWriter.FOLDER_VARIABLE;

  public static final String LIMIT_VARIABLE = LogWriter.LIMIT_VARIABLE;

  /** The interposer's file, among Convene's libraries. */
  public static final String INTERPOSER = "libconvene-trace.so";

  private static final List<String> RESULTS =
      List.of(Analysis.EVENTS, Analysis.SUMMARY, Analysis.PAGE);

  /**
   * What to tell the user.
   *
   * @param headlines where the time went, whom the others wait for, and where the page is
   * @param notes what the trace lacks, and how an unfinished job stood
   */
  public record Conclusions(List<String> headlines, List<String> notes) {}

  public Path logs() {
    return path.resolve("logs");
  }

  /** Whether a new trace would replace anything. */
  public boolean holdsTrace() throws IOException {
    return !traceFiles().isEmpty();
  }

  /** Removes a trace's own files, and nothing else. */
  public void clear() throws IOException {
    for (Path file : traceFiles()) {
      Files.delete(file);
    }
  }

  /** Makes the folder ready for a job. Of two jobs that try at once, one fails. */
  public void begin() throws IOException {
    Files.createDirectories(logs());
    Files.createFile(manifest());
  }

  /** Notes what runs, and if it has {@code ended} just now, why it failed or else nothing. */
  public void writeManifest(String command, boolean ended, String failure) throws IOException {
    long now = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
    JobManifest.write(manifest(), command, ended ? now : 0, failure);
  }

  /** Whether a job has been given this folder, or a rank's log has been put there. */
  public boolean isBegun() throws IOException {
    return Files.exists(manifest()) || hasLogs();
  }

  /** Whether any rank left a log. */
  public boolean hasLogs() throws IOException {
    return !rankLogs().isEmpty();
  }

  /**
   * Makes the results from the logs. Their timelines show only the time between the two moments.
   */
  public Conclusions analyze(Duration from, Duration to) throws IOException {
    Trace trace = Trace.open(rankLogs(), JobManifest.read(manifest(), clocks()));
    Findings findings = Analysis.write(trace, new TimeRange(from.toNanos(), to.toNanos()), path);
    return new Conclusions(
        List.of(
            findings.time(), findings.waiting(), "the report is " + path.resolve(Analysis.PAGE)),
        findings.notes());
  }

  private Path manifest() {
    return logs().resolve("job.properties");
  }

  private List<Path> rankLogs() throws IOException {
    return files(LogFile::hasLogName);
  }

  private List<Path> clocks() throws IOException {
    return files(file -> file.toString().endsWith(JobManifest.CLOCK_SUFFIX));
  }

  private List<Path> files(Predicate<Path> wanted) throws IOException {
    if (!Files.isDirectory(logs())) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(logs())) {
      return files.filter(wanted).sorted().toList();
    }
  }

  /** A user's folder may well have a {@code logs} of its own, so a name is no proof. */
  private List<Path> traceFiles() throws IOException {
    List<Path> files = new ArrayList<>(clocks());
    for (Path log : rankLogs()) {
      if (LogFile.hasLogMagic(log)) {
        files.add(log);
      }
    }
    Stream.concat(Stream.of(manifest()), RESULTS.stream().map(path::resolve))
        .filter(Files::exists)
        .forEach(files::add);
    return files;
  }
}
