package dev.convene.pmix.data;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The name of a process, or of all the processes of a job.
 *
 * @param job the job's name, which PMIx calls its namespace
 * @param rank the rank in that job, or one of the constants here
 */
public record Proc(String job, int rank) implements Value {
  /** No rank in particular: a get takes the key from whichever rank has it. */
  public static final int ANY = -1;

  /** The job as a whole. */
  public static final int ALL = -2;

  /** The name of a whole job. */
  public static Proc all(String job) {
    return new Proc(job, ALL);
  }

  @Override
  public DataType type() {
    return DataType.PROC;
  }

  // A record's own equals and hashCode take milliseconds to link, in each rank that starts.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Proc that && rank == that.rank && Objects.equals(job, that.job);
  }

  @Override
  public int hashCode() {
    return 31 * Objects.hashCode(job) + rank;
  }

  @Override
  public String toString() {
    return rank == ALL
        ? "job " + job
        : (rank == ANY ? "any rank" : "rank " + rank) + " of job " + job;
  }
}
