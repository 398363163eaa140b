package dev.convene.comm;

import java.lang.foreign.MemorySegment;

/**
 * The basic calls of {@link PointToPoint}, with an overload for each kind of data, so that an IDE
 * shows what a call takes. Every overload does what the form with {@code Object} does. A DSS buffer
 * has no overload, since callers would then need its module in order to compile.
 */
public sealed interface TypedCalls permits PointToPoint {
  /**
   * Sends, and returns once the data may be changed. It may block until the message is received.
   */
  void send(Object data, int destination, int tag);

  /** As {@link #send(Object, int, int)}. */
  default void send(byte[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(boolean[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(char[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(short[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(int[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(long[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(float[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(double[] data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(Slice data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(MemorySegment data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** As {@link #send(Object, int, int)}. */
  default void send(java.nio.Buffer data, int destination, int tag) {
    send((Object) data, destination, tag);
  }

  /** Receives a message, which may be shorter than the data but not longer. */
  Status receive(Object data, int source, int tag);

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(byte[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(boolean[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(char[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(short[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(int[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(long[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(float[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(double[] data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(Slice data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(MemorySegment data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /** As {@link #receive(Object, int, int)}. */
  default Status receive(java.nio.Buffer data, int source, int tag) {
    return receive((Object) data, source, tag);
  }

  /**
   * Sends and receives at once, so that ranks in a ring cannot deadlock. The outgoing and the
   * incoming data must not overlap.
   */
  Status sendReceive(
      Object outgoing, int destination, int sendTag, Object incoming, int source, int receiveTag);

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      byte[] outgoing, int destination, int sendTag, byte[] incoming, int source, int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      boolean[] outgoing,
      int destination,
      int sendTag,
      boolean[] incoming,
      int source,
      int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      char[] outgoing, int destination, int sendTag, char[] incoming, int source, int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      short[] outgoing,
      int destination,
      int sendTag,
      short[] incoming,
      int source,
      int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      int[] outgoing, int destination, int sendTag, int[] incoming, int source, int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      long[] outgoing, int destination, int sendTag, long[] incoming, int source, int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      float[] outgoing,
      int destination,
      int sendTag,
      float[] incoming,
      int source,
      int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      double[] outgoing,
      int destination,
      int sendTag,
      double[] incoming,
      int source,
      int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      Slice outgoing, int destination, int sendTag, Slice incoming, int source, int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      MemorySegment outgoing,
      int destination,
      int sendTag,
      MemorySegment incoming,
      int source,
      int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /** As {@link #sendReceive(Object, int, int, Object, int, int)}. */
  default Status sendReceive(
      java.nio.Buffer outgoing,
      int destination,
      int sendTag,
      java.nio.Buffer incoming,
      int source,
      int receiveTag) {
    return sendReceive(
        (Object) outgoing, destination, sendTag, (Object) incoming, source, receiveTag);
  }

  /**
   * Starts a {@link #send}. If 65,536 earlier sends to the destination wait for their receives, it
   * first waits for one of them, and throws {@link IllegalStateException} after 10 s.
   */
  Request sendAsync(Object data, int destination, int tag);

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(byte[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(boolean[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(char[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(short[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(int[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(long[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(float[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(double[] data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(Slice data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(MemorySegment data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** As {@link #sendAsync(Object, int, int)}. */
  default Request sendAsync(java.nio.Buffer data, int destination, int tag) {
    return sendAsync((Object) data, destination, tag);
  }

  /** Starts a {@link #receive}. */
  Request receiveAsync(Object data, int source, int tag);

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(byte[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(boolean[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(char[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(short[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(int[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(long[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(float[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(double[] data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(Slice data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(MemorySegment data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }

  /** As {@link #receiveAsync(Object, int, int)}. */
  default Request receiveAsync(java.nio.Buffer data, int source, int tag) {
    return receiveAsync((Object) data, source, tag);
  }
}
