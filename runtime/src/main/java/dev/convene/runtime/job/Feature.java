package dev.convene.runtime.job;

/** What a job can turn on. */
public enum Feature {
  /** MPIs may be told to skip hardware that the pool does not have. */
  HINTS,
  /** A rank's failure leaves the others running. An abort still ends the job. */
  KEEP_GOING,
  /**
   * With {@link #KEEP_GOING}: Open MPI's fault tolerance is on, and only ranks that finalize count
   * for the status.
   */
  FAULT_TOLERANT,
  /** Ranks get the variables that {@code torchrun} sets. */
  TORCH_ENV,
  /** Each host says which CPUs its ranks got. */
  REPORT_BINDINGS
}
