package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.text.Newlines;

/** Interleaves ranks' output in one file, so that no line holds the text of two. */
final class LineInterleaver {
  private static final long NONE = -1;

  /** The source and rank of the unfinished line at the end of the file. */
  private long open = NONE;

  void output(LineTag lineTag, Output output, ByteWriter out) {
    byte[] bytes = output.bytes();
    long writer = (long) lineTag.source() << Integer.SIZE | output.rank();
    if (open != writer) {
      endLine(out);
    }
    if (lineTag.tag().isEmpty()) {
      out.bytes(bytes);
    } else {
      tag(bytes, RawText.encode(lineTag.tag()), out);
    }
    open = bytes[bytes.length - 1] == '\n' ? NONE : writer;
  }

  void endLine(ByteWriter out) {
    if (open != NONE) {
      out.u8('\n');
      open = NONE;
    }
  }

  boolean isOpen() {
    return open != NONE;
  }

  private void tag(byte[] bytes, byte[] tag, ByteWriter out) {
    for (int start = 0; start < bytes.length; ) {
      int end = Newlines.lineEnd(bytes, start);
      if (start > 0 || open == NONE) {
        out.bytes(tag);
      }
      out.bytes(bytes, start, end);
      start = end;
    }
  }
}
