package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Value;
import java.util.Map;

/** A rank as a get sees it: a member of this host, or the latest news of one on another. */
interface RankValues {
  /** What ranks on this host may read. */
  Map<String, Value> visible();

  /**
   * Whether it has committed this key, in any scope; for the empty key, whether anything at all.
   */
  boolean hasCommitted(String key);

  /** Whether it has said its piece, and now waits for others or has finalized. */
  boolean seemsDone();

  boolean hasJoined();

  boolean hasEnded();
}
