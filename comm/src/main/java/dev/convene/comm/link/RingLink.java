package dev.convene.comm.link;

import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Span;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * A shared-memory link: one {@link Ring} in each direction between two processes of one host. The
 * socket carries only wake-up bytes.
 *
 * <p>There is no memory fence between writing a frame and reading the peer's sleep flag. A peer
 * that goes to sleep at that instant is not woken, which is why its first sleep is short.
 */
final class RingLink extends Link {
  private static final int LOOPBACK_BULK = 128 << 10;
  private static final int MIN_DATA_PAYLOAD = 32 << 10;

  private final Ring out;
  private final Ring in;
  private final ByteBuffer wakeupByte = ByteBuffer.allocateDirect(64);

  private RingLink(Area memory, int outAt, int inAt, int bulk, @Nullable SocketChannel socket) {
    super(Ring.maxPayload(bulk), memory, socket);
    out = new Ring(memory, outAt, bulk);
    in = new Ring(memory, inAt, bulk);
  }

  static RingLink between(Area memory, int bulk, boolean caller, SocketChannel socket) {
    int second = Ring.footprint(bulk);
    return new RingLink(memory, caller ? 0 : second, caller ? second : 0, bulk, socket);
  }

  static RingLink toSelf() {
    Area memory = Ring.allocate(Ring.footprint(LOOPBACK_BULK));
    return new RingLink(memory, 0, 0, LOOPBACK_BULK, null);
  }

  /**
   * Long frames copy faster, but the two ends copy in parallel only if a message has several
   * frames.
   */
  @Override
  public int payloadFor(long bytes) {
    return (int) Math.min(maxPayload, Math.max(MIN_DATA_PAYLOAD, Long.highestOneBit(bytes / 16)));
  }

  @Override
  public boolean write(Frame frame, Span data, long from) {
    if (!out.write(frame, data, from)) {
      return false;
    }
    wakePeer();
    return true;
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public boolean peek(Frame frame) {
    return in.peek(frame);
  }

  @Override
  public void consume(Frame frame) {
    in.consume(frame);
    // The peer may be waiting for room to write.
    wakePeer();
  }

  @Override
  public void readSocket() {
    try {
      ended |= socket != null && socket.read(wakeupByte.clear()) < 0;
    } catch (IOException reset) {
      ended = true;
    }
  }

  @Override
  public void armWakeup(boolean on) {
    in.setReaderSleeps(on);
  }

  private void wakePeer() {
    if (out.takeWakeup() && socket != null) {
      try {
        socket.write(wakeupByte.clear().limit(1));
      } catch (IOException expected) {
        // The peer has ended, which the next read shows.
      }
    }
  }
}
