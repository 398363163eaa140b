package dev.convene.cli.buffer;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.BufferException;
import dev.convene.buffer.BufferException.Reason;
import dev.convene.buffer.Format;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import dev.convene.runtime.job.JobException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the items of a buffer from a stream of any length. It holds only the next item. */
final class ItemReader {
  private static final int BLOCK = 1 << 16;

  /** What one call of pack put in a buffer. */
  record Item<T extends @Nullable Object>(Type<T> type, List<T> values) {}

  private final String name;
  private final InputStream source;
  private final @Nullable List<Type<?>> types;
  private final Buffer buffer;
  private long loaded;
  private long taken;

  /** Whether the first byte is a count's type tag, as in a described buffer. It is for advice. */
  private boolean looksDescribed;

  /** Takes the type of each item, or null if the bytes are described. */
  ItemReader(String name, InputStream source, @Nullable List<Type<?>> types) {
    this.name = name;
    this.source = source;
    this.types = types;
    buffer = new Buffer(types == null ? Format.DESCRIBED : Format.NON_DESCRIBED);
  }

  boolean hasNext() throws IOException {
    return buffer.hasRemaining() || loadMore() || (types != null && taken < types.size());
  }

  Item<?> next() throws IOException, JobException {
    if (types != null && taken == types.size()) {
      throw error("there is more at byte " + (loaded - buffer.remaining()) + " than --types lists");
    }
    while (true) {
      try {
        Type<?> type = types == null ? buffer.peekType() : types.get((int) taken);
        Item<?> item = unpack(type);
        taken++;
        return item;
      } catch (BufferException e) {
        if (e.reason() != Reason.TRUNCATED || !loadMore()) {
          throw error("item " + (taken + 1) + ": " + e.getMessage());
        }
      }
    }
  }

  private <T extends @Nullable Object> Item<T> unpack(Type<T> type) {
    return new Item<>(type, buffer.unpackAll(type));
  }

  /** Doubles the bytes held, so that repeated tries at a long item take linear time in all. */
  private boolean loadMore() throws IOException {
    long before = loaded;
    long wanted = 2 * buffer.remaining();
    byte[] block;
    do {
      block = source.readNBytes(BLOCK);
      looksDescribed |= loaded == 0 && block.length > 0 && block[0] == Types.INT32.id();
      loaded += block.length;
      buffer.load(block);
    } while (block.length == BLOCK && buffer.remaining() < wanted);
    return loaded > before;
  }

  private JobException error(String problem) {
    String advice = "";
    if (types == null && !looksDescribed) {
      advice = "; if this is a non-described buffer, list its items with --types";
    } else if (types != null && looksDescribed) {
      advice = "; if this is a described buffer, leave out --types";
    }
    return new JobException(name + ": " + problem + advice);
  }
}
