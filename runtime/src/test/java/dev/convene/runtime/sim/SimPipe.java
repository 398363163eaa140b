package dev.convene.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.platform.Source;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/** A pipe of bounded size that, like epoll, keeps saying that it is ready for as long as it is. */
final class SimPipe implements Source {
  static final int CAPACITY = 1 << 16;

  private final SimClock clock;
  private final Runnable roomMade;
  private final Deque<byte[]> chunks = new ArrayDeque<>();
  private int size;
  private Runnable ready;
  private boolean scheduled;
  private boolean ended;
  private boolean closed;

  SimPipe(SimClock clock, Runnable roomMade) {
    this.clock = clock;
    this.roomMade = roomMade;
  }

  boolean hasRoom() {
    return size < CAPACITY || closed;
  }

  boolean isClosed() {
    return closed;
  }

  /** Arrives in one piece or two, so that no reader can count on the bounds of a write. */
  void write(byte[] bytes) {
    int cut = clock.random().nextInt(4) == 0 ? clock.random().nextInt(bytes.length) : 0;
    if (cut > 0) {
      chunks.add(Arrays.copyOf(bytes, cut));
    }
    chunks.add(Arrays.copyOfRange(bytes, cut, bytes.length));
    size += bytes.length;
    announce();
  }

  void end() {
    ended = true;
    announce();
  }

  @Override
  public void watch(Runnable callback) {
    assertThat(closed).as("watching a closed descriptor").isFalse();
    ready = callback;
    announce();
  }

  @Override
  public void pause() {
    ready = null;
  }

  @Override
  public byte[] read() {
    assertThat(closed).as("reading a closed descriptor").isFalse();
    if (chunks.isEmpty()) {
      return ended ? null : new byte[0];
    }
    size -= chunks.element().length;
    roomMade.run();
    return chunks.remove();
  }

  @Override
  public void close() {
    assertThat(closed).as("closing a descriptor twice").isFalse();
    closed = true;
    ready = null;
    roomMade.run();
  }

  private void announce() {
    if (!scheduled && ready != null && (ended || size > 0)) {
      scheduled = true;
      clock.shortly(
          () -> {
            scheduled = false;
            if (ready != null) {
              ready.run();
              announce();
            }
          });
    }
  }
}
