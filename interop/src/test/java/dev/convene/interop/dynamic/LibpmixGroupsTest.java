package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;

/** Groups by invitation, and the refusal of those that grow. See pmix_groups.c. */
@Sandboxed
class LibpmixGroupsTest {
  @Test
  void anInvitedGroupIsDestructedAndAGrowingOneIsRefused(Sandbox sandbox) {
    Outcome job =
        Hosts.TWO
            .convene(sandbox, "-n 2 --map-by node")
            .with(Libpmix.V6.compile("pmix_groups"), "invitation", "growth")
            .run()
            .expect(0);

    assertThat(job.stdout())
        .contains("rank 0 of 2 on " + Hosts.TWO.first(), "rank 1 of 2 on " + Hosts.TWO.second());
    assertThat(job.stderr())
        .contains(
            "rank 0 cannot construct the group 'grown': PMIX_GROUP_BOOTSTRAP is not supported",
            "rank 0 cannot construct the group 'grown': PMIX_GROUP_ADD_MEMBERS is not supported",
            "rank 1 cannot construct the group 'grown': joining as an added member is not supported");
  }
}
