package dev.convene.comm.link;

import dev.convene.pmix.data.Proc;

/** How an attempt to link with a peer ended. */
public sealed interface Arrival {
  Proc peer();

  /** The link is ready. */
  record Linked(Proc peer, Link link) implements Arrival {}

  /** The peer cannot be reached. */
  record Failed(Proc peer, String reason, Fate fate) implements Arrival {}

  /** What the launcher knows of a peer that does not answer. */
  enum Fate {
    LEFT,
    DIED,
    UNKNOWN
  }
}
