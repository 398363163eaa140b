package dev.convene.ranklog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/**
 * Computes the global ids of communicators. An id is a 64-bit hash of values that all members know.
 */
public final class GlobalId {
  private GlobalId() {}

  /** The id of the world of the job with this name. */
  public static long ofWorld(String job) {
    long hash = 0;
    for (byte b : job.getBytes(UTF_8)) {
      hash = mix(hash, b & 0xff);
    }
    return hash;
  }

  /**
   * The id of a child communicator, where {@code count} earlier children had the same parent and
   * members.
   */
  static long ofChild(long parent, long count, List<Member> members) {
    long hash = mix(mix(0, parent), count);
    for (Member member : members) {
      hash = mix(mix(hash, member.world()), member.rank());
    }
    return hash;
  }

  /** The id of the inter-communicator with these sides, in either order. */
  static long ofInter(long side, long otherSide) {
    return mix(mix(1, Math.min(side, otherSide)), Math.max(side, otherSide));
  }

  /** One step of SplitMix64. */
  private static long mix(long hash, long word) {
    long z = (hash ^ word) + 0x9e3779b97f4a7c15L;
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
