package dev.convene.runtime.core.message;

import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;

/** How a Node reaches its children. */
public interface Network {
  /** Starts a child's Node and links to it. */
  void open(int child, Listener listener);

  /** Links to a child that joins a running tree. {@code parents} is that tree, with the child. */
  void attach(Joiner child, List<Integer> parents, Listener listener);

  /** Starts a host's process and makes no link. The answer goes to {@code head}. */
  void start(Message.StartHost request, Consumer<Message> head);

  /** Gives up a child. Its listener is told that it is lost, for this reason. */
  void drop(int child, String reason);

  /**
   * Sends a message to each of these children, and encodes it once. It waits until a child's link
   * is up, and is dropped for a child that is lost.
   */
  void send(Collection<Integer> children, Message message);

  /** Receives one child's messages, on the event loop's thread. */
  interface Listener {
    void received(Message message);

    /**
     * The child did not start or is gone, and nothing more will come. The reason names its host.
     */
    void lost(String reason);
  }
}
