package dev.convene.comm.link;

import dev.convene.comm.memory.Area;
import dev.convene.comm.memory.Span;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * Carries frames to and from one peer. No method blocks, and only one thread may call at a time.
 *
 * <p>Every link to another process has a socket. The socket's end of file shows that the process
 * has ended.
 */
public abstract sealed class Link permits RingLink, SocketLink {
  /** The largest payload of a frame. It is a multiple of every element's size. */
  public final int maxPayload;

  final @Nullable SocketChannel socket;
  Area memory;
  @Nullable SelectionKey key;
  boolean ended;

  Link(int maxPayload, Area memory, @Nullable SocketChannel socket) {
    this.maxPayload = maxPayload;
    this.memory = memory;
    this.socket = socket;
  }

  /** A link from this process to itself. */
  public static Link loopback() {
    return RingLink.toSelf();
  }

  /** The best payload size for the frames of a message of this length. */
  public abstract int payloadFor(long bytes);

  /**
   * Writes a frame whose payload starts at this byte of the data. If there is no room, writes
   * nothing and returns false. There is no room until the previous frame is flushed.
   */
  public abstract boolean write(Frame frame, Span data, long from);

  /** Tries to send the buffered bytes, and returns whether all of them have left this process. */
  public abstract boolean flush();

  /** Loads the next frame's header if the whole frame has arrived. It makes no system call. */
  public abstract boolean peek(Frame frame);

  /** The memory that holds the payload of the frame from {@link #peek}. */
  public final Area memory() {
    return memory;
  }

  /** Frees the frame from {@link #peek}. Its payload may then be overwritten. */
  public abstract void consume(Frame frame);

  /** Reads the bytes that have arrived on the socket, and notes an end of file. */
  public abstract void readSocket();

  /** While armed, the selector wakes when a frame arrives or when there is room to write. */
  public abstract void armWakeup(boolean on);

  /** Whether this is a TCP link, whose frames arrive only through {@link #readSocket}. */
  public final boolean isRemote() {
    return this instanceof SocketLink;
  }

  /** Whether the peer has closed the socket. Frames that it sent before can still be read. */
  public final boolean hasEnded() {
    return ended;
  }

  /** Registers the socket with a selector. The key's attachment is this link. */
  public final void register(Selector selector) throws IOException {
    if (socket != null) {
      key = socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
    }
  }

  public final void close() {
    ended = true;
    if (socket != null) {
      ConnectionManager.closeQuietly(socket);
    }
  }
}
