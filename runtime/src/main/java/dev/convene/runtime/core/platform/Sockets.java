package dev.convene.runtime.core.platform;

import java.util.function.Consumer;

/** Where ranks reach their Node. */
public interface Sockets {
  /**
   * Listens on loopback.
   *
   * @param accepted takes each connection that this user makes
   * @param trouble hears of those that were turned away
   * @return the port
   */
  int listen(Consumer<Connection> accepted, Consumer<String> trouble);
}
