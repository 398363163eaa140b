package dev.convene.runtime.core.node;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.platform.Sink;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes the job's stdin to the ranks of this host that read it. It holds one piece at a time, and
 * reports the piece as taken when every rank has it, so the slowest rank sets the pace.
 */
final class InputWriter {
  private final Consumer<Boolean> taken;
  private final Set<Sink> readers = new LinkedHashSet<>();
  private byte @Nullable [] early;
  private boolean open;

  /** {@code taken} is called after each piece, with whether any rank still reads. */
  InputWriter(Consumer<Boolean> taken) {
    this.taken = taken;
  }

  void add(Sink reader) {
    readers.add(reader);
  }

  /** Starts to write. It is called when no more ranks will start, so that none misses a piece. */
  void open() {
    byte[] waiting = open ? null : early;
    open = true;
    if (waiting != null) {
      offer(waiting);
    }
  }

  /** Takes the next piece. An empty piece is the end of the input. */
  void offer(byte[] bytes) {
    if (!open) {
      early = bytes;
    } else if (bytes.length == 0) {
      readers.forEach(Sink::close);
      taken.accept(false);
    } else {
      Countdown writes = new Countdown(readers.size(), () -> taken.accept(!readers.isEmpty()));
      for (Sink reader : List.copyOf(readers)) {
        reader.write(
            bytes,
            stillThere -> {
              if (!stillThere) {
                readers.remove(reader);
              }
              writes.tick();
            });
      }
    }
  }
}
