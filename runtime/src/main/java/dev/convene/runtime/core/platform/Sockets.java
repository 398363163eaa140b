package dev.convene.runtime.core.platform;

import dev.convene.runtime.job.JobException;
import java.util.function.Consumer;

/**
 * Stream sockets between processes of one user on one host: TCP on loopback, or a Unix socket. A
 * peer of another user is refused before any byte is read from it or sent to it. All calls and
 * callbacks are on the loop's thread, and none blocks.
 */
public interface Sockets {
  /** A listening socket. */
  interface Listener {
    /** The TCP port, or 0 for a Unix socket. */
    int port();

    /** Stops listening. The connections that were accepted stay open. */
    void close();
  }

  /**
   * Listens on a free port of 127.0.0.1.
   *
   * @param accepted takes each connection that this user makes
   * @param warnings is told of each connection that was refused, or cannot be accepted yet
   */
  Listener listen(Consumer<Connection> accepted, Consumer<String> warnings);

  /**
   * Listens on a new Unix socket. The caller removes the socket's file.
   *
   * @throws JobException with the system's reason alone as its message
   */
  Listener listen(String path, Consumer<Connection> accepted, Consumer<String> warnings)
      throws JobException;

  /**
   * Connects to a port on loopback. Later, one of the two callbacks runs.
   *
   * @param address an IPv4 address in 127.0.0.0/8, as four bytes
   * @param connected takes the connection, once the peer has accepted it
   * @param failed takes the reason, such as "connection refused"
   */
  void connect(byte[] address, int port, Consumer<Connection> connected, Consumer<String> failed);

  /**
   * Connects to a Unix socket. That succeeds or fails at once, even if the peer is stopped.
   *
   * @throws JobException with the reason alone as its message
   */
  Connection connect(String path) throws JobException;
}
