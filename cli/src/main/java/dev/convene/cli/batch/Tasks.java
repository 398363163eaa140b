package dev.convene.cli.batch;

import dev.convene.runtime.hosts.TextFile;
import dev.convene.runtime.job.JobException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The jobs of a batch, one after the other: from a file that has been read whole, or from stdin as
 * they come.
 */
final class Tasks {
  private static final String STDIN = "stdin";
  private static final int MAX_LINE = 4 << 20;

  private final Map<List<String>, Integer> seen = new HashMap<>();
  private final InputStream stream;
  private Iterator<TextFile.Line> ready;
  private int linesRead;

  private Tasks(List<TextFile.Line> lines, InputStream stream) {
    this.ready = lines.iterator();
    this.stream = stream;
  }

  static Tasks of(TextFile file) {
    return new Tasks(file.lines(), InputStream.nullInputStream());
  }

  static Tasks ofStdin() {
    return new Tasks(List.of(), System.in);
  }

  /** The next, or null at the end. After an error, it goes on with the line after. */
  @Nullable Task next() throws JobException {
    while (!ready.hasNext()) {
      int first = linesRead + 1;
      byte[] bytes = readLine();
      if (bytes.length == 0) {
        return null;
      }
      ready = TextFile.of(STDIN, bytes, first).lines().iterator();
    }
    TextFile.Line line = ready.next();
    return new Task(line, seen.merge(line.words(), 1, Integer::sum));
  }

  /** With its newline, and with the lines that a backslash joins to it. */
  private byte[] readLine() throws JobException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    try {
      boolean escaped = false;
      for (int next = stream.read(); next >= 0; next = stream.read()) {
        if (line.size() <= MAX_LINE) {
          line.write(next);
        }
        linesRead += next == '\n' ? 1 : 0;
        if (next == '\n' && !escaped) {
          break;
        }
        escaped = next == '\r' ? escaped : next == '\\' && !escaped;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (line.size() > MAX_LINE) {
      throw new JobException(
          STDIN + ", line " + linesRead + ": it is longer than " + (MAX_LINE >> 20) + " MiB");
    }
    return line.toByteArray();
  }
}
