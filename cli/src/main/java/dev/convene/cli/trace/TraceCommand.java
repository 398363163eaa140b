package dev.convene.cli.trace;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Times;
import dev.convene.trace.TraceFolder;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/**
 * {@code convene trace DIR}: makes the report from the logs of a traced job. {@link TracedRun} uses
 * the same analysis at the end of a job.
 */
public final class TraceCommand {
  static final Duration NO_LIMIT = Duration.ofNanos(Long.MAX_VALUE);

  private TraceCommand() {}

  public static int run(CommandLine line) throws JobException {
    String name = line.operand();
    Duration from = time(line, Option.FROM, Duration.ZERO);
    Duration to = time(line, Option.TO, NO_LIMIT);
    if (to.compareTo(from) <= 0) {
      throw new JobException("--to must be later than --from");
    }
    for (String headline : analyze(existing(name), from, to)) {
      StandardStreams.print(headline + "\n");
    }
    return 0;
  }

  private static TraceFolder existing(String name) throws JobException {
    TraceFolder folder = folder(name);
    try {
      if (folder.isBegun()) {
        return folder;
      }
    } catch (IOException e) {
      throw new JobException(reason(e));
    }
    throw new JobException(
        RawText.quoted(name) + " holds no trace; make one with convene --trace DIR PROGRAM");
  }

  /** Unlike a timer's limit, this time is not rounded to milliseconds. */
  private static Duration time(CommandLine line, Option option, Duration otherwise)
      throws JobException {
    Setting setting = line.all().last(option).orElse(null);
    Duration time =
        setting == null
            ? otherwise
            : Times.parse(setting.text()).orElseThrow(() -> setting.needs(Times.WANTED));
    return time.compareTo(NO_LIMIT) < 0 ? time : NO_LIMIT;
  }

  static TraceFolder folder(String name) throws JobException {
    if (name.codePoints().anyMatch(RawText::isStrayByte)) {
      throw new JobException(
          "a trace's directory needs a name in UTF-8, not " + RawText.quoted(name));
    }
    return new TraceFolder(Path.of(name));
  }

  /** Writes the report, says its warnings on stderr, and returns its headlines. */
  static List<String> analyze(TraceFolder folder, Duration from, Duration to) throws JobException {
    try {
      TraceFolder.Conclusions conclusions = folder.analyze(from, to);
      conclusions.notes().forEach(note -> StandardStreams.sayNow(RawText.printable(note)));
      return conclusions.headlines().stream().map(RawText::printable).toList();
    } catch (IOException e) {
      throw new JobException("no report: " + reason(e));
    } catch (OutOfMemoryError e) {
      throw new JobException(
          "no report: the trace has too many ranks or communicators for the %d MiB that this command may use"
              .formatted(Runtime.getRuntime().maxMemory() >> 20));
    }
  }

  /** The JDK gives only the file's name for some failures. */
  static String reason(IOException failure) {
    String kind =
        switch (failure) {
          case AccessDeniedException _ -> ": permission denied";
          case NoSuchFileException _ -> ": no such file or directory";
          case FileAlreadyExistsException _ -> " is in the way";
          default -> "";
        };
    return (failure.getMessage() + kind)
        .lines()
        .map(RawText::printable)
        .collect(Collectors.joining("\n"));
  }
}
