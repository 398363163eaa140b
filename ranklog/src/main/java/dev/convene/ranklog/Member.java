package dev.convene.ranklog;

import java.util.List;
import java.util.stream.IntStream;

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
}
