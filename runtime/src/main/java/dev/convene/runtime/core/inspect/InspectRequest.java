package dev.convene.runtime.core.inspect;

import java.time.Duration;

/** What a client asks of a job's Nodes. Each request is answered with an {@link Inspection}. */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface InspectRequest {
  /** Each rank's state, and what it waits for. */
  record States() implements InspectRequest {}

  /** The states, with a sample of each rank's process and of each host. */
  record Samples() implements InspectRequest {}

  /** The states, with as many stacks as can be read within the limit. */
  record Stacks(Duration limit) implements InspectRequest {}

  /**
   * The states, from the hosts on which the job has made no progress since this was last asked. The
   * other hosts answer with no ranks.
   */
  record Silent() implements InspectRequest {}

  /** Writes to a rank's stdin. Only the rank's host answers. */
  record Feed(int rank, byte[] bytes) implements InspectRequest {}

  /** Releases the ranks that are held for a debugger. If none was held, the answer has no ranks. */
  record Release() implements InspectRequest {}
}
