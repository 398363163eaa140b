package dev.convene.runtime.core.message;

import dev.convene.pmix.data.Value;
import java.util.Map;

/** A rank as a get sees it: the state of a local rank, or the latest snapshot of a remote one. */
public interface RankValues {
  /** What ranks on this host may read. */
  Map<String, Value> visible();

  /**
   * Whether the rank has committed this key in any scope. For the empty key, whether it has
   * committed at all.
   */
  boolean hasCommitted(String key);

  /** Whether the rank has committed, and now waits for others or has finalized. */
  boolean seemsDone();

  boolean hasJoined();

  boolean hasEnded();
}
