package dev.convene.comm.link;

import dev.convene.comm.memory.Span;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * Frames to and from one peer. No call blocks, and one thread calls at a time.
 *
 * <p>Every link to another process has a socket, whose end is how that process's death shows.
 */
public abstract sealed class Link permits RingLink, SocketLink {
  /** The most payload that a frame may have: a multiple of every element's size. */
  public final int maxPayload;

  final @Nullable SocketChannel socket;
  MemorySegment memory;
  @Nullable SelectionKey key;
  boolean ended;

  Link(int maxPayload, MemorySegment memory, @Nullable SocketChannel socket) {
    this.maxPayload = maxPayload;
    this.memory = memory;
    this.socket = socket;
  }

  /** A link from this process to itself. */
  public static Link loopback() {
    return RingLink.toSelf();
  }

  /** The best payload for the frames of a message this long. */
  public abstract int payloadFor(long bytes);

  /**
   * Writes a frame whose payload starts at this byte of the data, or nothing if there is no room.
   */
  public abstract boolean write(Frame frame, Span data, long from);

  /** Whether all that was written has left this process. It tries to make it so. */
  public abstract boolean flush();

  /** Shows the next frame if all of it is here. This makes no system call. */
  public abstract boolean peek(Frame frame);

  /** Where the payload lies of the frame that {@link #peek} showed. */
  public final MemorySegment memory() {
    return memory;
  }

  /** Drops the frame that {@link #peek} showed. */
  public abstract void consume(Frame frame);

  /** Reads what the socket has. */
  public abstract void readSocket();

  /** While on, the selector hears of anything that lets this link move. */
  public abstract void armWakeup(boolean on);

  /** Whether frames travel through the socket, so that only {@link #readSocket} brings them. */
  public final boolean isRemote() {
    return this instanceof SocketLink;
  }

  /** Whether the peer has hung up. Frames that it sent before can still be read. */
  public final boolean hasEnded() {
    return ended;
  }

  /** From now on the selector says when to call {@link #readSocket} on its key's attachment. */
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
