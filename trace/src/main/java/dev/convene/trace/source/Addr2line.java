package dev.convene.trace.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Looks addresses up with the addr2line of GNU binutils. All look-ups of one object share a time
 * limit.
 */
final class Addr2line {
  private static final Duration LIMIT = Duration.ofSeconds(30);
  private static final Pattern PLACE =
      Pattern.compile("(.+):(\\d{1,9})( \\(discriminator \\d+\\))?");

  private final long deadline = System.nanoTime() + LIMIT.toNanos();

  /** One result for each address. Its line is 0 where the file has none. */
  List<SourceLine> find(Path file, List<Long> addresses) throws IOException {
    List<String> command =
        new ArrayList<>(List.of("addr2line", "--functions", "--demangle", "--exe=" + file));
    addresses.forEach(address -> command.add("0x" + Long.toHexString(address)));
    return parse(run(command), addresses.size());
  }

  /** Each address has two lines: its function, and its place. */
  static List<SourceLine> parse(List<String> output, int addresses) throws IOException {
    if (output.size() != 2 * addresses) {
      throw new IOException(
          "addr2line gave " + output.size() + " lines for " + addresses + " addresses");
    }
    List<SourceLine> lines = new ArrayList<>();
    for (int i = 0; i < output.size(); i += 2) {
      String function = output.get(i).equals("??") ? "" : output.get(i);
      Matcher place = PLACE.matcher(output.get(i + 1));
      lines.add(
          place.matches()
              ? new SourceLine(place.group(1), Integer.parseInt(place.group(2)), function, "")
              : SourceLine.unknown(function, ""));
    }
    return lines;
  }

  /** Unlike Process.destroyForcibly, this leaves the output open for its reader. */
  private static Process kill(Process process) {
    process.toHandle().destroyForcibly();
    return process;
  }

  private List<String> run(List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
    // It must not download debug information.
    builder.environment().remove("DEBUGINFOD_URLS");
    Process process;
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new IOException("addr2line does not start, so install binutils", e);
    }
    var _ =
        process
            .onExit()
            .orTimeout(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
            .exceptionally(_ -> kill(process));
    try (InputStream in = process.getInputStream()) {
      List<String> output = new String(in.readAllBytes(), UTF_8).lines().toList();
      if (process.waitFor() != 0) {
        throw new IOException(
            System.nanoTime() - deadline >= 0
                ? "addr2line took over " + LIMIT.toSeconds() + " s"
                : "addr2line ended with status " + process.exitValue());
      }
      return output;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
