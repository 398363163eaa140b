package dev.convene.pmix.data;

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

  @Override
  public String toString() {
    return rank == ALL
        ? "job " + job
        : (rank == ANY ? "any rank" : "rank " + rank) + " of job " + job;
  }
}
