package dev.convene.runtime.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Output;

/** Interleaves ranks' output in one file, so that no line holds the text of two. */
final class Lines {
  private static final int NOBODY = -1;

  private final boolean tagged;

  /** The rank whose line has been started and not ended. */
  private int open = NOBODY;

  Lines(boolean tagged) {
    this.tagged = tagged;
  }

  void append(Output output, ByteWriter out) {
    byte[] bytes = output.bytes();
    if (open != output.rank()) {
      endLine(out);
    }
    if (tagged) {
      tag(bytes, RawText.encode("[" + output.rank() + "] "), out);
    } else {
      out.bytes(bytes);
    }
    open = bytes[bytes.length - 1] == '\n' ? NOBODY : output.rank();
  }

  void appendOwn(String text, ByteWriter out) {
    endLine(out);
    out.text(text);
  }

  private void tag(byte[] bytes, byte[] tag, ByteWriter out) {
    for (int start = 0; start < bytes.length; ) {
      int end = lineEnd(bytes, start);
      if (start > 0 || open == NOBODY) {
        out.bytes(tag);
      }
      out.bytes(bytes, start, end);
      start = end;
    }
  }

  private static int lineEnd(byte[] bytes, int start) {
    for (int i = start; i < bytes.length; i++) {
      if (bytes[i] == '\n') {
        return i + 1;
      }
    }
    return bytes.length;
  }

  private void endLine(ByteWriter out) {
    if (open != NOBODY) {
      out.u8('\n');
      open = NOBODY;
    }
  }
}
