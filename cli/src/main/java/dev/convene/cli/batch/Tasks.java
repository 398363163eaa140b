package dev.convene.cli.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The jobs of a batch, one after the other, each as soon as its line has come. */
final class Tasks {
  private static final int MAX_LINE = 4 << 20;

  private final String name;
  private final InputStream bytes;
  private final boolean counted;
  private final Map<String, Integer> seen = new HashMap<>();
  private Iterator<TextFile.Line> ready = Collections.emptyIterator();
  private @Nullable Reader text;
  private Charset charset = ISO_8859_1;
  private int linesRead;
  private boolean afterReturn;

  /** Unless lines of the same words are {@code counted}, an endless stream takes no memory. */
  Tasks(String name, InputStream bytes, boolean counted) {
    this.name = name;
    this.bytes = new BufferedInputStream(bytes);
    this.counted = counted;
  }

  /** The next, or null at the end. After an error, it goes on with the line after. */
  @Nullable BatchJob next() throws JobException {
    while (!ready.hasNext()) {
      int first = linesRead + 1;
      String line = readLine();
      if (line.isEmpty()) {
        return null;
      } else if (line.length() > MAX_LINE) {
        throw new TextFile.Line(name, first, List.of())
            .error("it is longer than the limit of " + (MAX_LINE >> 20) + " MiB");
      }
      // Latin-1 has carried the bytes of any encoding but UTF-16 unchanged.
      String decoded = charset.equals(ISO_8859_1) ? RawText.decode(line.getBytes(charset)) : line;
      ready = TextFile.of(name, decoded, first).lines().iterator();
    }
    TextFile.Line line = ready.next();
    return new BatchJob(
        line, counted ? seen.merge(BatchJob.join(line.words()), 1, Integer::sum) : 1);
  }

  /** With its newline, and with the lines that a backslash may join to it. */
  private String readLine() {
    StringBuilder line = new StringBuilder();
    try {
      Reader in = text();
      boolean continued = false;
      for (int next = in.read(); next >= 0; next = in.read()) {
        boolean restOfEnd = afterReturn && next == '\n';
        afterReturn = next == '\r';
        boolean end = afterReturn || next == '\n';
        if (restOfEnd) {
          continue;
        } else if (line.length() <= MAX_LINE) {
          line.append(end ? '\n' : (char) next);
        }
        linesRead += end ? 1 : 0;
        if (end && !continued) {
          break;
        }
        continued = !end && (next == '\\' || (continued && Character.isWhitespace(next)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return line.toString();
  }

  private Reader text() throws IOException {
    if (text == null) {
      bytes.mark(2);
      charset = TextFile.wideCharset(bytes.readNBytes(2)).orElse(ISO_8859_1);
      bytes.reset();
      text = new BufferedReader(new InputStreamReader(bytes, charset));
    }
    return text;
  }
}
