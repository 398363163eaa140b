package dev.convene.runtime.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Output;
import java.time.OffsetDateTime;
import java.util.Optional;
import java.util.function.IntFunction;

/** Interleaves ranks' output in one file, so that no line holds the text of two. */
final class Lines implements Format {
  private static final int NOBODY = -1;

  private final IntFunction<String> tags;
  private final boolean coloured;

  /** The rank whose line has been started and not ended. */
  private int open = NOBODY;

  /** {@code tags} gives what starts each rank's lines, which may be nothing. */
  Lines(IntFunction<String> tags, boolean coloured) {
    this.tags = tags;
    this.coloured = coloured;
  }

  @Override
  public void output(Output output, Optional<OffsetDateTime> stamp, ByteWriter out) {
    byte[] bytes = output.bytes();
    if (open != output.rank()) {
      endLine(out);
    }
    String tag =
        (stamp.isPresent() ? "[" + Stamps.spell(stamp.get()) + "] " : "")
            + tags.apply(output.rank());
    if (tag.isEmpty()) {
      out.bytes(bytes);
    } else {
      // Green to cyan: red is for errors, and black and white are the backgrounds.
      tag(
          bytes,
          RawText.encode(
              coloured ? "\033[3" + (2 + output.rank() % 5) + "m" + tag + "\033[0m" : tag),
          out);
    }
    open = bytes[bytes.length - 1] == '\n' ? NOBODY : output.rank();
  }

  void endLine(ByteWriter out) {
    if (open != NOBODY) {
      out.u8('\n');
      open = NOBODY;
    }
  }

  private void tag(byte[] bytes, byte[] tag, ByteWriter out) {
    for (int start = 0; start < bytes.length; ) {
      int end = Format.lineEnd(bytes, start);
      if (start > 0 || open == NOBODY) {
        out.bytes(tag);
      }
      out.bytes(bytes, start, end);
      start = end;
    }
  }
}
