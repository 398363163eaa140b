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
  /** Ranks are stopped before their first instruction, until they are released. */
  HOLD_AT_EXEC,
  /** Ranks wait in MPI_Init until they are released. */
  HOLD_IN_INIT,
  /** The job's wall time, CPU time and peak memory are reported at its end. */
  STATS,
  /** Each host says which CPUs its ranks got. */
  REPORT_BINDINGS,
  /**
   * The ranks run beside those of other jobs, as a debugger's daemons do. They never wait for
   * slots, since those jobs hold them.
   */
  DAEMONS,
  /** The grace period holds after Slurm's signal too. Without this, killing is left to Slurm. */
  GRACE_UNDER_SLURM,
  /** Each rank inherits a socket to its PMI server, and finds its number in {@code PMI_FD}. */
  PMI_FD,
  /** A rank that crashes leaves its stack, for the {@link JobResult#explanation}. */
  BACKTRACE,
  /** Each host makes the ranks' working directory and its parents, if they are missing. */
  MAKE_DIRECTORY;

  /** The variable that gives such daemons the name of their target. */
  public static final String DEBUG_TARGET = "CONVENE_DEBUG_TARGET";
}
