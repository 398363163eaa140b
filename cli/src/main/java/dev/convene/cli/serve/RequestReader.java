package dev.convene.cli.serve;

import dev.convene.buffer.bytes.RawText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Cuts the client's bytes into lines, and has each parsed. A bad line spoils no other. */
final class RequestReader {
  static final int MAX_LINE = 4 << 20;

  private final InputStream source;
  private final byte[] buffer = new byte[64 << 10];
  private int position;
  private int end;
  private long lineNumber;

  RequestReader(InputStream source) {
    this.source = source;
  }

  /** The number of the last line that was read, from 1. */
  long lineNumber() {
    return lineNumber;
  }

  /** The request of the next line that is not blank, or null at the end of the input. */
  @Nullable Request next() throws IOException {
    while (true) {
      ByteArrayOutputStream line = new ByteArrayOutputStream();
      long length = 0;
      boolean whole = false;
      while (!whole && fill()) {
        int from = position;
        while (position < end && buffer[position] != '\n') {
          position++;
        }
        length += position - from;
        // A line that is too long is read to its end, but not kept.
        line.write(buffer, from, length > MAX_LINE ? 0 : position - from);
        whole = position < end;
        position += whole ? 1 : 0;
      }
      if (!whole && length == 0) {
        return null;
      }
      lineNumber++;
      if (length > MAX_LINE) {
        return bad("the line is longer than the limit of " + (MAX_LINE >> 20) + " MiB");
      }
      String text = RawText.decode(line.toByteArray());
      if (!text.isBlank()) {
        return whole ? RequestParser.parse(text) : bad("the last line has no newline");
      }
    }
  }

  private static Request bad(String reason) {
    return new Request.Bad(OptionalLong.empty(), reason);
  }

  /** Returns false at the end of the input. */
  private boolean fill() throws IOException {
    if (position == end) {
      position = 0;
      end = Math.max(0, source.read(buffer));
    }
    return end > 0;
  }
}
