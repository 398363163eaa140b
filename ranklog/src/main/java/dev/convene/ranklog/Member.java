package dev.convene.ranklog;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A process, named the same way by every job that is connected to its own.
 *
 * @param world the global id of its world communicator
 * @param rank its rank there
 */
public record Member(long world, int rank) {
  /** The ranks of the job with this name, in order. */
  public static List<Member> ofJob(String job, int size) {
    long world = GlobalId.ofWorld(job);
    return IntStream.range(0, size).mapToObj(rank -> new Member(world, rank)).toList();
  }
}
