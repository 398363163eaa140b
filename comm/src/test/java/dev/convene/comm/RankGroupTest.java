package dev.convene.comm;

import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Compares groups with lists of the world's ranks. */
@Timeout(300)
class RankGroupTest {
  @Test
  void groupsCombineAsOrderedSetsAndBecomeCommunicators() {
    runJobs(
        10,
        5,
        me -> {
          List<Integer> one = someRanks(me);
          List<Integer> other = someRanks(me);
          RankGroup world = me.world.group();
          RankGroup first = world.include(array(one.stream()));
          RankGroup second = world.include(array(other.stream()));
          int[] union = array(Stream.concat(one.stream(), other.stream()).distinct());
          assertThat(first.union(second)).isEqualTo(world.include(union));
          assertThat(first.intersection(second))
              .isEqualTo(world.include(array(one.stream().filter(other::contains))));
          assertThat(first.difference(second))
              .isEqualTo(world.include(array(one.stream().filter(rank -> !other.contains(rank)))));
          assertThat(world.exclude(array(one.stream()))).isEqualTo(world.difference(first));
          assertThat(first.union(second).hasSameMembers(second.union(first))).isTrue();
          assertThat(first.hasSameMembers(world)).isEqualTo(one.size() == me.size);
          assertThat(first.translate(IntStream.range(0, one.size()).toArray(), second))
              .isEqualTo(array(one.stream().map(other::indexOf)));
          assertThat(RankGroup.empty().union(first).rank().orElse(-1))
              .isEqualTo(one.indexOf(me.rank));

          if (one.contains(me.rank)) {
            int[] members = new int[one.size()];
            me.world.create(first).allGather(new int[] {me.rank}, members);
            assertThat(members).isEqualTo(array(one.stream()));
          } else {
            assertThatIllegalArgumentException()
                .isThrownBy(() -> me.world.create(first))
                .withMessage("rank " + me.rank + " is not in the group");
          }
          assertThatIllegalArgumentException()
              .isThrownBy(() -> me.world.session.self.create(world))
              .withMessage("the group has members that are not in 'self'");
        });
  }

  private static List<Integer> someRanks(SimulatedRank me) {
    List<Integer> ranks = new ArrayList<>(IntStream.range(0, me.size).boxed().toList());
    Collections.shuffle(ranks, me.shared);
    return ranks.subList(0, me.shared.nextInt(me.size + 1));
  }

  private static int[] array(Stream<Integer> ranks) {
    return ranks.mapToInt(rank -> rank).toArray();
  }
}
