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
  record Stacks(Duration limit, Detail detail) implements InspectRequest {
    public Stacks(Duration limit) {
      this(limit, Detail.PLACE);
    }
  }

  /** How much of the ranks' stacks is wanted. */
  enum Detail {
    /** The place of those that run a native MPI library. The others are not disturbed. */
    MPI_PLACE,
    PLACE,
    WHOLE
  }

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
