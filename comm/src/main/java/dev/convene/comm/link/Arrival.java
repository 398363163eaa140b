package dev.convene.comm.link;

import dev.convene.pmix.data.Proc;

/** How an attempt to link with a peer ended. */
public sealed interface Arrival {
  Proc peer();

  /** The link is ready. */
  record Linked(Proc peer, Link link) implements Arrival {}

  /**
   * The peer cannot be reached.
   *
   * @param died whether it is known not to have left in good order
   */
  record Failed(Proc peer, String reason, boolean died) implements Arrival {}
}
