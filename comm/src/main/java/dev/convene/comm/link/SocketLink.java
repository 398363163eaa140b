package dev.convene.comm.link;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Span;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;

/**
 * A TCP link. A frame takes one system call if the socket has room. The buffers start small and
 * grow with the frames, since a rank may have thousands of peers that exchange only a few bytes.
 */
final class SocketLink extends Link {
  private static final int MAX_PAYLOAD = 128 << 10;

  /**
   * A buffer's size beyond its largest payload. It also bounds the bytes that are moved to compact
   * the buffer between long frames.
   */
  private static final int SLACK = 4 << 10;

  private final SocketChannel channel;
  private ByteBuffer out = bufferFor(0).limit(0);
  private Area outMemory = new Area(out);

  /** The unread bytes lie between {@link #head} and this buffer's position. */
  private ByteBuffer in;

  private int head;

  SocketLink(SocketChannel channel) {
    this(channel, bufferFor(0));
  }

  private SocketLink(SocketChannel channel, ByteBuffer in) {
    super(MAX_PAYLOAD, new Area(in), channel);
    this.channel = channel;
    this.in = in;
  }

  @Override
  public int payloadFor(long bytes) {
    return maxPayload;
  }

  @Override
  public boolean write(Frame frame, Span data, long from) {
    if (!flush()) {
      return false;
    }
    if (Frame.HEADER + frame.size > out.capacity()) {
      out = bufferFor(frame.size);
      outMemory = new Area(out);
    }
    frame.store(outMemory.buffer, 0);
    if (frame.size > 0) {
      data.copyTo(from, outMemory, Frame.HEADER, frame.size);
    }
    out.clear().limit(Frame.HEADER + frame.size);
    flush();
    return true;
  }

  @Override
  public boolean flush() {
    if (out.hasRemaining()) {
      try {
        channel.write(out);
      } catch (IOException expected) {
        // The peer has ended. Its last frames may be unread, so readSocket reports the end.
      }
    }
    return !out.hasRemaining();
  }

  @Override
  public boolean peek(Frame frame) {
    if (in.position() - head < nextLength()) {
      return false;
    }
    frame.load(memory.buffer, head);
    return true;
  }

  @Override
  public void consume(Frame frame) {
    head += Frame.HEADER + frame.size;
    if (head == in.position()) {
      head = 0;
      in.clear();
    }
  }

  @Override
  public void readSocket() {
    int length = nextLength();
    if (length > in.capacity()) {
      in = bufferFor(length - Frame.HEADER).put(in.flip().position(head));
      memory = new Area(in);
      head = 0;
    } else if (head + length > in.capacity()) {
      in.flip().position(head).compact();
      head = 0;
    }
    try {
      ended |= channel.read(in) < 0;
    } catch (IOException reset) {
      ended = true;
    }
  }

  @Override
  public void armWakeup(boolean on) {
    int writable = on && out.hasRemaining() ? SelectionKey.OP_WRITE : 0;
    requireNonNull(key).interestOps(SelectionKey.OP_READ | writable);
  }

  /** The length of the next frame, or only that of a header if its header has not arrived. */
  private int nextLength() {
    boolean sized = in.position() - head >= Frame.HEADER;
    return Frame.HEADER + (sized ? memory.buffer.getInt(head + Frame.SIZE_AT) : 0);
  }

  private static ByteBuffer bufferFor(int payload) {
    return ByteBuffer.allocateDirect(Integer.highestOneBit(2 * Math.max(1, payload) - 1) + SLACK);
  }
}
