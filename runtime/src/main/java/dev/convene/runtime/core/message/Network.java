package dev.convene.runtime.core.message;

import java.util.function.Consumer;

/** How a Node reaches its children. */
public interface Network {
  /** Starts a child's Node and links to it. Messages wait until the link is up. */
  Consumer<Message> open(int child, Listener listener);

  /** Receives one child's messages, on the event loop's thread. */
  interface Listener {
    void received(Message message);

    /**
     * The child did not start or is gone, and nothing more will come. The reason names its host.
     */
    void lost(String reason);
  }
}
