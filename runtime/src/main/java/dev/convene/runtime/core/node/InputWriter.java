package dev.convene.runtime.core.node;

import dev.convene.runtime.core.platform.Sink;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The job's input, on its way to the ranks of this host that read it. One piece is in hand at a
 * time, and is taken when each of them has it, so the slowest sets the pace.
 */
final class InputWriter {
  private final Consumer<Boolean> taken;
  private final Set<Sink> readers = new LinkedHashSet<>();
  private byte @Nullable [] early;
  private boolean open;

  /** {@code taken} hears whether any rank still reads. */
  InputWriter(Consumer<Boolean> taken) {
    this.taken = taken;
  }

  void add(Sink reader) {
    readers.add(reader);
  }

  /** No more ranks will start. */
  void open() {
    byte[] waiting = open ? null : early;
    open = true;
    if (waiting != null) {
      offer(waiting);
    }
  }

  /** Takes the next piece; an empty one is the end. */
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
