package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.text.Newlines;
import java.util.List;
import java.util.function.Consumer;

/**
 * A destination of lines: stdout, stderr or a file. It interleaves the ranks' output so that no
 * line holds the text of two. On a terminal, it can keep a status line below the output.
 */
final class OutputFile {
  private static final long NONE = -1;
  private static final String ERASE = "\r\033[K";

  private final OutputWriter writer;
  private final OutputWriter.Target target;
  private final boolean terminal;

  // These belong to the writer's thread.

  private String status = "";
  private boolean statusShown;

  /** The source and rank of the unfinished line at the end of the file. */
  private long unfinished = NONE;

  OutputFile(OutputWriter writer, OutputWriter.Target target, boolean terminal) {
    this.writer = writer;
    this.target = target;
    this.terminal = terminal;
  }

  boolean isTerminal() {
    return terminal;
  }

  /** Writes what {@code text} produces on the writer's thread, above the status line. */
  void write(Consumer<ByteWriter> text, OutputWriter.Completion completion) {
    writer.write(
        target,
        out -> {
          if (statusShown) {
            out.text(ERASE);
          }
          text.accept(out);
          statusShown = !status.isEmpty() && unfinished == NONE;
          if (statusShown) {
            out.text(status);
          }
        },
        completion);
  }

  void print(LineTag lineTag, Output output, OutputWriter.Completion completion) {
    write(out -> interleave(lineTag, output, out), completion);
  }

  /** Writes lines of Convene's own. A rank's unfinished line is ended first. */
  void say(List<String> lines, OutputWriter.Completion completion) {
    write(
        out -> {
          if (!lines.isEmpty()) {
            endLine(out);
            out.text(prefixed(lines));
          }
        },
        completion);
  }

  /** Marks lines as Convene's own, so that users can tell them from a rank's. */
  static String prefixed(List<String> lines) {
    return lines.isEmpty() ? "" : "convene: " + String.join("\nconvene: ", lines) + "\n";
  }

  void status(String text, OutputWriter.Completion completion) {
    write(out -> status = text, completion);
  }

  private void interleave(LineTag lineTag, Output output, ByteWriter out) {
    byte[] bytes = output.bytes();
    byte[] tag = RawText.encode(lineTag.tag());
    long origin = (long) lineTag.source() << Integer.SIZE | output.rank();
    if (unfinished != origin) {
      endLine(out);
    }
    for (int start = 0, end; start < bytes.length; start = end) {
      // With no tag, there is no need to find the lines.
      end = tag.length == 0 ? bytes.length : Newlines.lineEnd(bytes, start);
      if (unfinished == NONE) {
        out.bytes(tag);
      }
      out.bytes(bytes, start, end);
      unfinished = bytes[end - 1] == '\n' ? NONE : origin;
    }
  }

  private void endLine(ByteWriter out) {
    if (unfinished != NONE) {
      out.u8('\n');
      unfinished = NONE;
    }
  }
}
