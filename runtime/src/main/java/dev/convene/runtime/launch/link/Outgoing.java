package dev.convene.runtime.launch.link;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.MemoryBudget;
import org.jspecify.annotations.Nullable;

/**
 * A message on its way to one or more links. The first link that is ready for it encodes it, and
 * the bytes count against the memory budget until the last has sent or dropped it.
 */
public final class Outgoing {
  private final Message message;
  private final MemoryBudget.Account memory;
  private int links;
  private byte @Nullable [] bytes;

  public Outgoing(Message message, int links, MemoryBudget.Account memory) {
    this.message = message;
    this.links = links;
    this.memory = memory;
  }

  /** One link no longer needs it. */
  public synchronized void done() {
    if (--links == 0 && bytes != null) {
      memory.give(bytes.length);
      bytes = null;
    }
  }

  Message message() {
    return message;
  }

  synchronized byte[] bytes() {
    if (bytes == null) {
      bytes =
          RecordCodec.encode(
              Message.class,
              message instanceof Message.StagePiece piece
                  ? StageFrame.withoutBytes(piece)
                  : message);
      memory.take(bytes.length);
    }
    return bytes;
  }
}
