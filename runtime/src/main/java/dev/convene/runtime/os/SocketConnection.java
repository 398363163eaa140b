package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Connection;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * A TCP or Unix connection that never blocks the loop. What is sent in one turn leaves in one
 * write.
 */
final class SocketConnection implements Connection {
  private static final int IPPROTO_TCP = Libc.constant("IPPROTO_TCP");
  private static final int TCP_NODELAY = Libc.constant("TCP_NODELAY");
  private static final int TCP_QUICKACK = Libc.constant("TCP_QUICKACK");

  private final EventLoop loop;
  private final int descriptor;
  private final boolean tcp;
  private final byte[] outgoing;
  private final Deque<byte[]> queue = new ArrayDeque<>();
  private int sentOfFirst;
  private long unsent;
  private @Nullable Runnable readable;
  private @Nullable Runnable sent;
  private int interest;
  private boolean closed;

  /** {@code outgoing} is the buffer for a write, which all the connections of a loop share. */
  SocketConnection(EventLoop loop, int descriptor, boolean tcp, byte[] outgoing) {
    this.loop = loop;
    this.descriptor = descriptor;
    this.tcp = tcp;
    this.outgoing = outgoing;
    enableTcpOption(TCP_NODELAY);
  }

  @Override
  public void watch(Runnable ready) {
    readable = ready;
    updateInterest();
  }

  @Override
  public void pause() {
    readable = null;
    updateInterest();
  }

  @Override
  public byte @Nullable [] read() {
    if (closed) {
      return null;
    }
    byte[] bytes = loop.read(descriptor);
    // A request that gets no answer would leave the client's next one waiting 40 ms for an ACK.
    enableTcpOption(TCP_QUICKACK);
    return bytes;
  }

  @Override
  public void send(byte[] bytes) {
    if (closed) {
      return;
    }
    if (queue.isEmpty()) {
      loop.soon(this::flush);
    }
    queue.add(bytes);
    unsent += bytes.length;
  }

  @Override
  public long unsent() {
    return unsent;
  }

  @Override
  public void whenSent(Runnable work) {
    sent = work;
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    sent = null;
    flush();
    closed = true;
    loop.unwatch(descriptor);
    Descriptors.close(descriptor);
  }

  private void ready() {
    flush();
    if (readable != null && !closed) {
      readable.run();
    }
  }

  private void flush() {
    while (!queue.isEmpty() && !closed) {
      int count = Libc.write(descriptor, outgoing, 0, gather());
      if (count == -Errno.EAGAIN) {
        break;
      }
      // If the peer has gone, the next read says so.
      dequeue(count < 0 ? unsent : count);
    }
    updateInterest();
    Runnable work = sent;
    if (queue.isEmpty() && work != null) {
      sent = null;
      work.run();
    }
  }

  private int gather() {
    int size = 0;
    int from = sentOfFirst;
    for (Iterator<byte[]> each = queue.iterator();
        each.hasNext() && size < outgoing.length;
        from = 0) {
      byte[] bytes = each.next();
      int length = Math.min(bytes.length - from, outgoing.length - size);
      System.arraycopy(bytes, from, outgoing, size, length);
      size += length;
    }
    return size;
  }

  private void dequeue(long count) {
    unsent -= count;
    long done = sentOfFirst + count;
    while (!queue.isEmpty() && done >= queue.element().length) {
      done -= queue.remove().length;
    }
    sentOfFirst = (int) done;
  }

  private void updateInterest() {
    int wanted =
        (readable == null ? 0 : EventLoop.READABLE) | (queue.isEmpty() ? 0 : EventLoop.WRITABLE);
    if (wanted == interest || closed) {
      return;
    }
    interest = wanted;
    if (wanted == 0) {
      loop.unwatch(descriptor);
    } else {
      loop.watch(descriptor, wanted, this::ready);
    }
  }

  private void enableTcpOption(int option) {
    if (tcp) {
      Libc.setsockopt(descriptor, IPPROTO_TCP, option, 1);
    }
  }
}
