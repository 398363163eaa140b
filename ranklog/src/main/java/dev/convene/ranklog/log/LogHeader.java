package dev.convene.ranklog.log;

import java.util.Set;

/**
 * Whose log it is, and how far it got. Moments are in ticks of the rank's own clock, and 0 for one
 * that never came.
 *
 * @param library the MPI, as it describes itself
 * @param originTime the host's time of day at {@code origin}, in nanoseconds since 1970
 * @param stopped when the log had no more room for calls
 * @param diskFull whether that was for want of disk, and not because of its limit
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

  /** A length of time, in nanoseconds. */
  public long nanoseconds(long ticks) {
    return (long) (ticks * nanosecondsPerTick);
  }

  /** The host's time of day at a moment. */
  public long time(long ticks) {
    return originTime + nanoseconds(ticks - origin);
  }
}
