package dev.convene.runtime.core.pmi;

import dev.convene.runtime.core.exchange.MessageQuota;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** What one PMIx connection holds of its {@link MessageQuota}. */
final class MessageMemory {
  /** A request is in the receive buffer, in a copy and in its decoded form. */
  private static final int REQUEST_COPIES = 3;

  /** A reply is in the packer's growing buffer, and in a copy. */
  private static final int REPLY_COPIES = 3;

  /** The timers and callbacks of a request that waits. */
  private static final int OVERHEAD = 512;

  /** Smaller replies are bounded well enough by the connection's limit on unsent bytes. */
  private static final int COUNTED_REPLY = 64 << 10;

  private final ClientConnection client;
  private final MessageQuota quota;

  /** By tag, the memory of the requests that have no reply yet. */
  private final Map<Integer, Long> open = new HashMap<>();

  /** The memory of the request that is being received, or 0. */
  private long admitted;

  MessageMemory(ClientConnection client, MessageQuota quota) {
    this.client = client;
    this.quota = quota;
    client.whenClosed(this::close);
  }

  /**
   * Whether a request of this length may be received. If not, the connection is paused until it
   * may, or closed if it never can.
   */
  boolean admit(int length) {
    if (admitted == 0 && !tryAdmit(length)) {
      client.pause();
      quota.retry(
          () -> {
            boolean settled = !client.isOpen() || tryAdmit(length);
            if (settled) {
              client.resume();
            }
            return settled;
          });
    }
    return admitted > 0;
  }

  /** The request that was admitted has arrived, and now waits for a reply with this tag. */
  void received(int tag) {
    answered(tag);
    open.put(tag, admitted);
    admitted = 0;
  }

  void answered(int tag) {
    Long bytes = open.remove(tag);
    if (bytes != null) {
      quota.give(bytes);
    }
  }

  /** Runs {@code send} when there is room to pack values of this weight, or else {@code refuse}. */
  void reply(long weight, Runnable send, Consumer<String> refuse) {
    if (weight < COUNTED_REPLY) {
      send.run();
    } else if (!tryReply(weight, send, refuse)) {
      quota.retry(() -> !client.isOpen() || tryReply(weight, send, refuse));
    }
  }

  /** Runs {@code send}, unless there is no room now for a message that was not asked for. */
  boolean push(long weight, Runnable send) {
    boolean taken = quota.take(weight, client.isIdle()) == MessageQuota.Answer.TAKEN;
    if (taken) {
      sendCounted(weight, send);
    }
    return taken;
  }

  /** Returns false if the request must wait. */
  private boolean tryAdmit(int length) {
    long bytes = OVERHEAD + (long) REQUEST_COPIES * length;
    MessageQuota.Answer answer = quota.take(bytes, open.isEmpty());
    if (answer == MessageQuota.Answer.TAKEN) {
      admitted = bytes;
    } else if (answer == MessageQuota.Answer.REFUSED) {
      client.drop("its message has " + length + " bytes, and " + quota.shortage());
    }
    return answer != MessageQuota.Answer.WAIT;
  }

  private boolean tryReply(long weight, Runnable send, Consumer<String> refuse) {
    MessageQuota.Answer answer = quota.take(REPLY_COPIES * weight, client.isIdle());
    if (answer == MessageQuota.Answer.TAKEN) {
      sendCounted(REPLY_COPIES * weight, send);
    } else if (answer == MessageQuota.Answer.REFUSED) {
      refuse.accept("cannot be sent " + weight + " bytes of values: " + quota.shortage());
    }
    return answer != MessageQuota.Answer.WAIT;
  }

  private void sendCounted(long bytes, Runnable send) {
    send.run();
    client.whenSent(() -> quota.give(bytes));
  }

  private void close() {
    open.values().forEach(quota::give);
    open.clear();
    quota.give(admitted);
    admitted = 0;
  }
}
