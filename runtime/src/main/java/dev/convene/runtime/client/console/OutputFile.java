package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Output;
import java.util.List;
import java.util.function.Consumer;

/**
 * A destination of lines: stdout, stderr or a file. On a terminal, it can keep a status line below
 * the output.
 */
final class OutputFile {
  private static final String ERASE = "\r\033[K";

  private final OutputWriter writer;
  private final OutputWriter.Target target;
  private final boolean terminal;

  // These belong to the writer's thread.
  private final LineInterleaver interleaver = new LineInterleaver();
  private String status = "";
  private boolean statusShown;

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
          statusShown = !status.isEmpty() && !interleaver.isOpen();
          if (statusShown) {
            out.text(status);
          }
        },
        completion);
  }

  void print(LineTag lineTag, Output output, OutputWriter.Completion completion) {
    write(out -> interleaver.output(lineTag, output, out), completion);
  }

  /** Writes lines of Convene's own. A rank's unfinished line is ended first. */
  void say(List<String> lines, OutputWriter.Completion completion) {
    write(
        out -> {
          if (!lines.isEmpty()) {
            interleaver.endLine(out);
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
}
