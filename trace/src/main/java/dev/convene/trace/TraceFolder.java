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

/** A trace's folder. The ranks' logs are in {@code logs}, and the result files are beside it. */
public record TraceFolder(Path path) {
  /** The variables that tell a rank where to write its log, and how many bytes it may have. */
  public static final String FOLDER_VARIABLE = LogWriter.FOLDER_VARIABLE;

  public static final String LIMIT_VARIABLE = LogWriter.LIMIT_VARIABLE;

  /** The file name of the library that is preloaded into ranks. */
  public static final String INTERPOSER = "libconvene-trace.so";

  private static final List<String> RESULTS =
      List.of(Analysis.EVENTS, Analysis.SUMMARY, Analysis.PAGE);

  /**
   * What the command prints after an analysis.
   *
   * @param headlines where the time went, which rank the others wait for, which lines waited
   *     longest, and the path of the page
   * @param notes what the trace lacks, and which call each rank of an unfinished job was in
   */
  public record Conclusions(List<String> headlines, List<String> notes) {}

  public Path logs() {
    return path.resolve("logs");
  }

  /** Whether the folder has files of an earlier trace, which a new one would replace. */
  public boolean holdsTrace() throws IOException {
    return !traceFiles().isEmpty();
  }

  /** Removes a trace's own files, and nothing else. */
  public void clear() throws IOException {
    for (Path file : traceFiles()) {
      Files.delete(file);
    }
  }

  /** Prepares the folder for a job. If two jobs try at once, one of them fails. */
  public void begin() throws IOException {
    Files.createDirectories(logs());
    Files.createFile(manifest());
  }

  /** Records the command. If {@code ended}, it also records the time and the failure, if any. */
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

  /** Writes the result files from the logs. Their timelines cover only the given time range. */
  public Conclusions analyze(Duration from, Duration to) throws IOException {
    TimeRange range = new TimeRange(from.toNanos(), to.toNanos());
    Findings findings =
        Trace.analyze(
            rankLogs(),
            JobManifest.read(manifest(), clocks()),
            trace -> Analysis.write(trace, range, path));
    List<String> headlines = new ArrayList<>(findings.headlines());
    headlines.add("the report is " + path.resolve(Analysis.PAGE));
    return new Conclusions(headlines, findings.notes());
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

  /**
   * The files that belong to a trace. A user's folder may have its own {@code logs}, so a log must
   * have the magic number as well as the name.
   */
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
