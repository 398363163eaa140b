package dev.convene.comm.link;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.convene.comm.memory.Span;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;

/** Frames over TCP, each with one system call where the socket has room. */
final class SocketLink extends Link {
  private static final int FRAGMENT = 128 << 10;
  private static final int LARGEST_FRAME = Frame.HEADER + FRAGMENT;

  private final SocketChannel channel;
  private final ByteBuffer out = ByteBuffer.allocateDirect(LARGEST_FRAME);
  private final MemorySegment outMemory = MemorySegment.ofBuffer(out);

  /** Unread bytes lie between {@link #head} and its position. */
  private final ByteBuffer in;

  private int head;

  SocketLink(SocketChannel channel) {
    this(channel, ByteBuffer.allocateDirect(2 * LARGEST_FRAME));
  }

  private SocketLink(SocketChannel channel, ByteBuffer in) {
    super(FRAGMENT, MemorySegment.ofBuffer(in), channel);
    this.channel = channel;
    this.in = in;
    out.limit(0);
  }

  @Override
  public boolean write(Frame frame, Span data, long from) {
    if (!flush()) {
      return false;
    }
    frame.store(outMemory, 0);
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
        // The peer has ended. Its last frames may be unread, so that is left for fill to find.
      }
    }
    return !out.hasRemaining();
  }

  @Override
  public boolean peek(Frame frame) {
    if (in.position() - head < nextLength()) {
      return false;
    }
    frame.load(memory, head);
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
  public void fill() {
    if (head + nextLength() > in.capacity()) {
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
  public void alarm(boolean on) {
    int writable = on && out.hasRemaining() ? SelectionKey.OP_WRITE : 0;
    requireNonNull(key).interestOps(SelectionKey.OP_READ | writable);
  }

  /** The length of the next frame, as far as it is known. */
  private int nextLength() {
    boolean sized = in.position() - head >= Frame.HEADER;
    return Frame.HEADER + (sized ? memory.get(JAVA_INT_UNALIGNED, head + Frame.SIZE_AT) : 0);
  }
}
