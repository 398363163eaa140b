package dev.convene.runtime.core.platform;

/** A socket to a process of this user on this host. */
public interface Connection extends Source {
  /**
   * Queues bytes, which the caller must not change afterwards. If the peer is gone they are
   * dropped.
   */
  void send(byte[] bytes);

  /** How many bytes are queued. */
  long unsent();

  /** Runs work once, when the queue next becomes empty. It replaces any earlier such work. */
  void whenSent(Runnable work);
}
