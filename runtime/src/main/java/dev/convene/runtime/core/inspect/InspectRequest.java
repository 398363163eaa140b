package dev.convene.runtime.core.inspect;

import java.time.Duration;

/** What somebody outside a job asks of its Nodes. Each is answered with a {@link Inspection}. */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface InspectRequest {
  /** Each rank's state, and what it waits for. */
  record States() implements InspectRequest {}

  /** That, with a sample of each rank's process and of each host. */
  record Samples() implements InspectRequest {}

  /** That, with as many stacks as can be had in this time. */
  record Stacks(Duration limit) implements InspectRequest {}

  /** Add to a rank's stdin. Its host alone answers. */
  record Feed(int rank, byte[] bytes) implements InspectRequest {}

  /** Let ranks that are held go. If none were, the survey has no ranks. */
  record Release() implements InspectRequest {}
}
