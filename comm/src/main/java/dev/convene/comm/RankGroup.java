package dev.convene.comm;

import dev.convene.ranklog.Member;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An ordered set of processes, from which {@link Communicator#create(RankGroup)} makes a
 * communicator. It is immutable, and none of its methods communicates. Two groups are equal if they
 * have the same members in the same order.
 */
public final class RankGroup {
  private static final RankGroup EMPTY = new RankGroup(List.of(), null);

  final List<Member> members;

  /** The calling process, which need not be a member. Null only if there is no member. */
  private final @Nullable Member caller;

  private final Map<Member, Integer> ranks = new HashMap<>();

  RankGroup(List<Member> members, @Nullable Member caller) {
    this.members = members;
    this.caller = caller;
    members.forEach(member -> ranks.put(member, ranks.size()));
  }

  /** The group with no member. */
  public static RankGroup empty() {
    return EMPTY;
  }

  public int size() {
    return members.size();
  }

  /** The rank of the calling process, if it is a member. */
  public OptionalInt rank() {
    Integer rank = ranks.get(caller);
    return rank == null ? OptionalInt.empty() : OptionalInt.of(rank);
  }

  /** The members with these ranks, in this order. */
  public RankGroup include(int... ranks) {
    checkDistinct(ranks);
    return new RankGroup(Arrays.stream(ranks).mapToObj(members::get).toList(), caller);
  }

  /** The members that do not have these ranks. */
  public RankGroup exclude(int... ranks) {
    BitSet excluded = checkDistinct(ranks);
    return include(IntStream.range(0, size()).filter(rank -> !excluded.get(rank)).toArray());
  }

  /** These members, and then those of the other group that are not among them. */
  public RankGroup union(RankGroup other) {
    return new RankGroup(
        Stream.concat(members.stream(), other.members.stream()).distinct().toList(),
        caller == null ? other.caller : caller);
  }

  /** The members that are also in the other group, in this group's order. */
  public RankGroup intersection(RankGroup other) {
    return filter(other::contains);
  }

  /** The members that are not in the other group. */
  public RankGroup difference(RankGroup other) {
    return filter(member -> !other.contains(member));
  }

  /** The other group's rank for each of these ranks, or -1 where it lacks that member. */
  public int[] translate(int[] ranks, RankGroup other) {
    return Arrays.stream(ranks)
        .map(rank -> other.ranks.getOrDefault(members.get(checkRank(rank)), -1))
        .toArray();
  }

  /** Whether the groups have the same members, in any order. */
  public boolean hasSameMembers(RankGroup other) {
    return ranks.keySet().equals(other.ranks.keySet());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RankGroup group && members.equals(group.members);
  }

  @Override
  public int hashCode() {
    return members.hashCode();
  }

  /** The members' ranks in their worlds. */
  @Override
  public String toString() {
    return members.stream().map(Member::rank).toList().toString();
  }

  private boolean contains(Member member) {
    return ranks.containsKey(member);
  }

  private RankGroup filter(Predicate<Member> keep) {
    return new RankGroup(members.stream().filter(keep).toList(), caller);
  }

  private BitSet checkDistinct(int[] chosen) {
    BitSet seen = new BitSet();
    for (int rank : chosen) {
      if (seen.get(checkRank(rank))) {
        throw new IllegalArgumentException("a rank is named twice in " + Arrays.toString(chosen));
      }
      seen.set(rank);
    }
    return seen;
  }

  private int checkRank(int rank) {
    return Peers.checkRank(rank, size(), "member");
  }
}
