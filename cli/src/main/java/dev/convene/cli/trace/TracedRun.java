package dev.convene.cli.trace;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Harvest;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.text.Sizes;
import dev.convene.trace.TraceFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/**
 * {@code --trace}: prepares the folder before a job, and writes the report after it. A failure of
 * the report does not change the job's status.
 */
public final class TracedRun {
  private static final long DEFAULT_LIMIT = 256L << 20;
  private static final long MIN_LIMIT = 128L << 10;
  private static final long MAX_LIMIT = 1L << 40;

  private final TraceFolder folder;
  private final JobSpec spec;
  private final String command;
  private final ReportWatch watch;

  private final boolean quiet;

  /** Makes the folder ready. */
  public TracedRun(CommandLine line, JobSpec plain) throws JobException {
    Settings all = line.all();
    checkOptions(all);
    String name = all.last(Option.TRACE).orElseThrow().path();

    quiet = all.has(Option.QUIET);
    folder = TraceCommand.folder(name);
    watch = new ReportWatch(RawText.quoted(name), plain.patience());
    command = plain.apps().stream().map(TracedRun::words).collect(Collectors.joining(" : "));
    String logs = line.caller().resolve(folder.logs().toString());
    spec =
        plain
            .variable(TraceFolder.LIMIT_VARIABLE, String.valueOf(limit(all)))
            .eachApp(TracedRun::allowPreload)
            .harvest(new Harvest(TraceFolder.FOLDER_VARIABLE, logs, TraceFolder.INTERPOSER));
    for (App app : plain.apps()) {
      check(app);
    }
    try {
      if (folder.holdsTrace() && !all.has(Option.TRACE_OVERWRITE)) {
        throw new JobException(
            RawText.quoted(name)
                + " holds an earlier trace; name another directory, or add --trace-overwrite");
      }
      folder.clear();
      folder.begin();
    } catch (IOException e) {
      throw new JobException(
          "cannot keep a trace in " + RawText.quoted(name) + ": " + TraceCommand.reason(e));
    }
    writeManifest(false, "");
  }

  /** Refuses wrong options of tracing, and touches no file. */
  public static void checkOptions(Settings all) throws JobException {
    Setting stray = all.last(Option.TRACE_LIMIT, Option.TRACE_OVERWRITE).orElse(null);
    if (all.path(Option.TRACE).isEmpty() && stray != null) {
      throw new JobException(stray.flag() + " needs --trace DIR");
    }
    var _ = limit(all);
  }

  /** The job, with the variables and the library that make its ranks write logs. */
  public JobSpec spec() {
    return spec;
  }

  /** Writes the report, unless the job could not start. */
  public void end(JobResult result) {
    watch.run(result, () -> report(result));
  }

  /** Returns what to say. */
  private List<String> report(JobResult result) {
    writeManifest(true, result.failure().map(Failure::message).orElse(""));
    if (clearIfEmpty() && result.failure().orElse(null) instanceof Failure.Unable) {
      return List.of();
    }
    try {
      List<String> headlines = TraceCommand.analyze(folder, Duration.ZERO, TraceCommand.NO_LIMIT);
      return quiet ? List.of() : headlines;
    } catch (JobException e) {
      return List.of(e.failure().message());
    }
  }

  /** If no rank has written a log, clears the folder for another try and returns true. */
  public boolean clearIfEmpty() {
    try {
      if (!folder.hasLogs()) {
        folder.clear();
        return true;
      }
    } catch (IOException e) {
      StandardStreams.sayNow(TraceCommand.reason(e));
    }
    return false;
  }

  private void writeManifest(boolean ended, String failure) {
    try {
      folder.writeManifest(command, ended, failure);
    } catch (IOException expected) {
      // The logs will report the full disk, and can be analysed without a manifest.
    }
  }

  private void check(App app) throws JobException {
    String program = app.command().getFirst();
    boolean jvm = program.matches("(?s).*\\.(java|jar|class)|(.*/)?java");
    Path library = Path.of(System.getProperty("convene.home", ""), "lib", TraceFolder.INTERPOSER);
    if (!jvm && !Files.exists(library)) {
      throw new JobException(
          "cannot trace %s: %s is missing; install Convene again"
              .formatted(RawText.quoted(program), RawText.quoted(library.toString())));
    }

    if (!jvm
        && Invocation.isStaticProgram(program, app.environment().variables(), app.directory())) {
      StandardStreams.sayNow(
          RawText.quoted(program)
              + " is linked statically, so its own calls cannot be traced; link it with a shared MPI");
    }
  }

  /** AddressSanitizer would otherwise refuse to start behind a preloaded library. */
  private static App allowPreload(App app) {
    String own = app.environment().variables().get("ASAN_OPTIONS");
    String options = "verify_asan_link_order=0" + (own == null ? "" : ":" + own);
    return app.environment(app.environment().with("ASAN_OPTIONS", options));
  }

  private static String words(App app) {
    return app.command().stream().map(RawText::printable).collect(Collectors.joining(" "));
  }

  private static long limit(Settings all) throws JobException {
    Setting setting = all.last(Option.TRACE_LIMIT).orElse(null);
    if (setting == null) {
      return DEFAULT_LIMIT;
    }
    long bytes = Sizes.parse(setting.text()).orElse(0);
    if (bytes < MIN_LIMIT || bytes > MAX_LIMIT) {
      throw setting.needs("a size from 128K to 1T, such as 64M");
    }
    return bytes;
  }
}
