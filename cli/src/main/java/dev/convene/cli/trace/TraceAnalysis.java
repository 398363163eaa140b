package dev.convene.cli.trace;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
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
 * What {@code --trace} and {@code convene trace} share: the analysis of a folder, and its errors.
 */
final class TraceAnalysis {
  static final Duration NO_LIMIT = Duration.ofNanos(Long.MAX_VALUE);

  private TraceAnalysis() {}

  static TraceFolder folder(String name) throws JobException {
    if (name.codePoints().anyMatch(RawText::isStrayByte)) {
      throw new JobException("a trace's folder needs a name in UTF-8, not " + RawText.quoted(name));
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
          case NoSuchFileException _ -> ": no such file or folder";
          case FileAlreadyExistsException _ -> " is in the way";
          default -> "";
        };
    return (failure.getMessage() + kind)
        .lines()
        .map(RawText::printable)
        .collect(Collectors.joining("\n"));
  }
}
