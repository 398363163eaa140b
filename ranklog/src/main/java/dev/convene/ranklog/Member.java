package dev.convene.ranklog;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A member of a communicator. All connected jobs identify a process by the same two values.
 *
 * @param world the global id of its world communicator
 * @param rank its rank in that world
 */
public record Member(long world, int rank) {
  /** The ranks of the job with this name, in order. */
  public static List<Member> ofJob(String job, int size) {
    long world = GlobalId.ofWorld(job);
    return IntStream.range(0, size).mapToObj(rank -> new Member(world, rank)).toList();
  }

  // A record's own equals and hashCode take milliseconds to link, in each rank that starts.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Member that && world == that.world && rank == that.rank;
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(world) + rank;
  }
}
