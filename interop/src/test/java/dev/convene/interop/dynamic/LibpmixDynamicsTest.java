package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A C client on each release of libpmix. It checks every answer itself: see pmix_dynamic.c. */
@Sandboxed
@ParameterizedClass
@EnumSource(Libpmix.class)
class LibpmixDynamicsTest {
  private final Libpmix library;

  LibpmixDynamicsTest(Libpmix library) {
    this.library = library;
  }

  static List<String> scenarios() {
    return List.of(
        "names",
        "name-ranges",
        "persistence",
        "connects",
        "groups",
        "events",
        "queries",
        "resolve",
        "signals");
  }

  @ParameterizedTest
  @MethodSource("scenarios")
  void onOneHost(String scenario, Sandbox sandbox) {
    assertFinished(
        play(Hosts.ONE, "--pset team", sandbox).with(scenario).run().expect(0), Hosts.ONE, 4);
    sandbox.assertNothingLeft();
  }

  @Test
  void allOnTwoHosts(Sandbox sandbox) {
    Outcome job = play(Hosts.TWO, "--pset team", sandbox).with(scenarios().toArray()).run();

    assertFinished(job.expect(0), Hosts.TWO, 4);
    Hosts.TWO.assertNothingLeft(sandbox);
  }

  @Test
  void logsJoinTheRanksOutput(Sandbox sandbox) {
    Outcome job = play(Hosts.ONE, "--tag-output", sandbox).with("logs").run().expect(0);

    assertThat(job.lines())
        .filteredOn(line -> line.contains("logged"))
        .singleElement()
        .asString()
        .matches("\\[\\S*3].*logged out");
    assertThat(job.stderr()).matches("\\[\\S*3].*logged err\n");
  }

  @ParameterizedTest
  @EnumSource
  void survivorsHearOfADeathAndItsFencesFail(Hosts hosts, Sandbox sandbox) {
    Outcome job = play(hosts, "--keep-going", sandbox).with("survivors").run().expect(137);

    assertFinished(job, hosts, 3);
  }

  private Command play(Hosts hosts, String options, Sandbox sandbox) {
    return hosts.convene(sandbox, "-n 4 " + options).with(library.compile("pmix_dynamic"));
  }

  private void assertFinished(Outcome job, Hosts hosts, int ranks) {
    for (int rank = 0; rank < ranks; rank++) {
      String host = rank < 2 ? hosts.first() : hosts.second();
      assertThat(job.stdout())
          .as("%s", job)
          .contains("rank %d of 4 on %s with OpenPMIx %d.".formatted(rank, host, library.major()));
    }
  }
}
