package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import java.util.List;

/** The end of a rank's stderr, kept to be quoted if the rank fails. */
public final class StderrTail {
  private static final int MAX_BYTES = 1024;
  private static final int MAX_LINES = 5;

  private byte[] tail = {};
  private boolean cut;

  public void add(byte[] bytes) {
    int fresh = Math.min(bytes.length, MAX_BYTES);
    int kept = Math.min(tail.length, MAX_BYTES - fresh);
    cut |= kept < tail.length || fresh < bytes.length;
    tail =
        new ByteWriter()
            .bytes(tail, tail.length - kept, tail.length)
            .bytes(bytes, bytes.length - fresh, bytes.length)
            .toArray();
  }

  /** The last lines that have text in them, made safe to print. */
  public List<String> lines() {
    // Colour codes are dropped, and so are blank lines and the dashes around Open MPI's messages.
    String text = ((cut ? "..." : "") + RawText.decode(tail)).replaceAll("\033\\[[0-9;]*[mK]", "");
    List<String> lines =
        text.lines()
            .filter(line -> !line.replace('-', ' ').isBlank())
            .map(RawText::printable)
            .toList();
    return lines.subList(Math.max(0, lines.size() - MAX_LINES), lines.size());
  }
}
