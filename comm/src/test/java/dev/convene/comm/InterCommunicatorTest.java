package dev.convene.comm;

import static dev.convene.comm.PointToPoint.ANY_SOURCE;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Connects and merges the even and the odd ranks of a simulated job. */
@Timeout(300)
class InterCommunicatorTest {
  @Test
  void ranksAddressTheOtherSideAndMergeInTheOrderAsked() {
    runJobs(
        15,
        5,
        me -> {
          boolean even = me.rank % 2 == 0;
          InterCommunicator inter =
              me.world.split(me.rank % 2, 0).connect(0, me.world, even ? 1 : 0, 9);
          assertThat(inter.remoteSize()).isEqualTo(even ? 2 : 3);
          for (int peer = 0; peer < inter.remoteSize(); peer++) {
            inter.send(new int[] {me.rank}, peer, 0);
          }
          int[] sender = new int[1];
          for (int i = 0; i < inter.remoteSize(); i++) {
            int source = inter.receive(sender, ANY_SOURCE, 0).source();
            assertThat(sender).containsExactly(2 * source + (even ? 1 : 0));
          }
          inter.barrier();

          int[] members = new int[me.size];
          inter.merge(even).allGather(new int[] {me.rank}, members);
          assertThat(members).containsExactly(1, 3, 0, 2, 4);
        });
  }
}
