package dev.convene.runtime.core.pmi;

/** One protocol, on one connection. */
interface Protocol {
  /**
   * Handles the next message, if all of it has arrived.
   *
   * @return whether there was one
   * @throws MalformedException to end the connection
   */
  boolean step(ReceiveBuffer in);
}
