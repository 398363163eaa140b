package dev.convene.ranklog.log;

import java.util.Set;

/**
 * The header of a log: which rank wrote it, its clock, and how it ended. Times are in ticks of the
 * rank's own clock, and are 0 for an event that did not happen.
 *
 * @param library the MPI library's version string
 * @param origin when the log was created
 * @param originTime the host's time of day at {@code origin}, in nanoseconds since 1970
 * @param stopped when the log became full
 * @param diskFull whether the disk was full, as opposed to the log's size limit being reached
 */
public record LogHeader(
    String job,
    int rank,
    int size,
    String host,
    String program,
    String library,
    long origin,
    long originTime,
    double nanosecondsPerTick,
    long finalized,
    long stopped,
    boolean diskFull,
    Set<MissingData> missing) {

  /** Converts a duration from ticks to nanoseconds. */
  public long nanoseconds(long ticks) {
    return (long) (ticks * nanosecondsPerTick);
  }

  /** Converts a time in ticks to the host's time of day, in nanoseconds since 1970. */
  public long time(long ticks) {
    return originTime + nanoseconds(ticks - origin);
  }
}
