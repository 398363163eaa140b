package dev.convene.runtime.face;

/** One protocol, on one connection. */
interface Face {
  /**
   * Handles the next message, if all of it has arrived.
   *
   * @return whether there was one
   * @throws MalformedException to end the connection
   */
  boolean step(Inbox in);
}
