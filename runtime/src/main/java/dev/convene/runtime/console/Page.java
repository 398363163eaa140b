package dev.convene.runtime.console;

import dev.convene.buffer.bytes.ByteWriter;
import java.util.function.Consumer;

/** One file that output goes to: who writes it, and in what format. */
record Page(Scribe scribe, Scribe.Target target, Format format) {
  void write(Consumer<ByteWriter> text, Runnable written) {
    scribe.write(target, text, written);
  }
}
