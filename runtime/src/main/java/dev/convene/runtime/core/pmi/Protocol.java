package dev.convene.runtime.core.pmi;

/** A handshake or a protocol, on one connection. */
public interface Protocol {
  /**
   * Handles the next message, if all of it has arrived.
   *
   * @return whether there was one
   * @throws MalformedException to end the connection
   */
  boolean step(ReceiveBuffer in);
}
