package dev.convene.runtime.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Output;
import java.util.List;
import java.util.function.Consumer;

/**
 * One file of lines: who writes it, and where. On a terminal, it may keep a status line under the
 * rest.
 */
final class Page {
  private static final String ERASE = "\r\033[K";

  private final Scribe scribe;
  private final Scribe.Target target;
  private final boolean terminal;

  // These belong to the scribe's thread.
  private final Lines lines = new Lines();
  private String status = "";
  private boolean statusShown;

  Page(Scribe scribe, Scribe.Target target, boolean terminal) {
    this.scribe = scribe;
    this.target = target;
    this.terminal = terminal;
  }

  boolean isTerminal() {
    return terminal;
  }

  /** Writes whatever a format gives. */
  void write(Consumer<ByteWriter> text, Scribe.Receipt receipt) {
    scribe.write(
        target,
        out -> {
          if (statusShown) {
            out.text(ERASE);
          }
          text.accept(out);
          statusShown = !status.isEmpty() && !lines.isOpen();
          if (statusShown) {
            out.text(status);
          }
        },
        receipt);
  }

  void print(Byline byline, Output output, Scribe.Receipt receipt) {
    write(out -> lines.output(byline, output, out), receipt);
  }

  /** Writes Convene's own words. */
  void say(List<String> words, Scribe.Receipt receipt) {
    write(
        out -> {
          for (String line : words) {
            lines.endLine(out);
            out.text("convene: " + line + "\n");
          }
        },
        receipt);
  }

  void status(String text, Scribe.Receipt receipt) {
    write(out -> status = text, receipt);
  }
}
