package dev.convene.comm.link;

import dev.convene.pmix.data.Proc;

/** The result of connecting to a peer, or of accepting its connection. */
public sealed interface ConnectResult {
  Proc peer();

  /** The link is ready. */
  record Connected(Proc peer, Link link) implements ConnectResult {}

  /** The peer cannot be reached. */
  record Failed(Proc peer, String reason, PeerState state) implements ConnectResult {}

  /** What the launcher knows of a peer that does not answer. */
  enum PeerState {
    CLOSED,
    DIED,
    UNKNOWN
  }
}
