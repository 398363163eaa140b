package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Reserved keys and queries on libpmix. The client checks every answer: see pmix_reserved.c. */
@Sandboxed
class ReservedKeysTest {
  private static final String PROGRAM = "pmix_reserved";
  private static final Object[] SCENARIOS = {"hosts", "programs", "ranks", "queries", "family"};

  @ParameterizedTest
  @EnumSource
  void onTwoHosts(Libpmix library, Sandbox sandbox) {
    play(Hosts.TWO, library, sandbox);
  }

  @ParameterizedTest
  @EnumSource
  void onOneHost(Libpmix library, Sandbox sandbox) {
    play(Hosts.ONE, library, sandbox);
  }

  @Test
  @Tag("long")
  void aLargeJobLearnsOfOtherHostsOnDemand(Sandbox sandbox) {
    Command job =
        Cluster.shared()
            .convene(sandbox, "-H host1:2048,host2:3 -n 1 true : -n 1")
            .with(Libpmix.V5.compile(PROGRAM), "commit", ":", "-n", 2046, "true");
    for (Libpmix library : Libpmix.values()) {
      job = job.with(":", "-n", 1, library.compile(PROGRAM), "large");
    }

    assertThat(job.run().expect(0).stdout())
        .contains(
            "rank 2048 of 2051 on host2 with OpenPMIx 4.",
            "rank 2049 of 2051 on host2 with OpenPMIx 5.",
            "rank 2050 of 2051 on host2 with OpenPMIx 6.");
  }

  @Test
  void aFinalizedRankFailsOnlyTheFenceInOpenMpi5sDialect(Sandbox sandbox) {
    Path program = Libpmix.V5.compile(PROGRAM);
    Command exact = Hosts.TWO.convene(sandbox, "--dialect openmpi5 --bind-to none -n 4");

    assertThat(exact.with(program, "deserted").run().expect(0).stdout())
        .contains("0 of 4 on host1", "1 of 4 on host1", "2 of 4 on host2", "3 of 4 on host2");
    assertThat(sandbox.convene("-n 2").with(program, "deserted").run().expect(125).stderr())
        .contains("ended, but rank 1 waits for it");
  }

  private static void play(Hosts hosts, Libpmix library, Sandbox sandbox) {
    Path program = library.compile(PROGRAM);
    Command first = hosts.convene(sandbox, "-n 2 --pset team").with(program).with(SCENARIOS);
    Outcome job = first.with(":", "-n", 2, program).with(SCENARIOS).run().expect(0);

    String version = " with OpenPMIx " + library.major() + ".";
    assertThat(job.lines()).hasSize(8).allMatch(line -> line.contains(version));
    assertThat(job.lines())
        .filteredOn(line -> line.contains("of 2 on " + hosts.second()))
        .hasSize(4);
    assertThat(job.stdout()).contains("1 of 4 on " + hosts.first(), "2 of 4 on " + hosts.second());
    hosts.assertNothingLeft(sandbox);
  }
}
