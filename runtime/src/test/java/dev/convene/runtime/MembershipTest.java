package dev.convene.runtime;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.head.Membership;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.core.head.Tolerance;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.inspect.PoolSnapshot.HostState;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.plan.plugin.Plugins;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimClock;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Hosts join, drain and are lost under running jobs. The first host, a, has the Head. */
class MembershipTest {
  private final Simulation simulation = new Simulation().lasting(Access.Engine.SSH);
  private final List<Growth> growths = new ArrayList<>();
  private final List<String> states = new ArrayList<>();

  @Test
  void aLostInnerHostTakesOnlyItselfOut() {
    // d and e are under b.
    simulation
        .hosts(7, 2)
        .also(ofSeconds(1), job(60, "d", "e").variable("STUBBORN", "1"))
        .also(ofSeconds(1), job(20, "c", "f"))
        .also(ofSeconds(3), job(1, "a", "c", "d", "e", "f", "g"))
        .loseHost(1, ofSeconds(2));
    look(ofSeconds(3));

    run();

    assertThat(outcomes())
        .containsExactly(
            "lost host b\nthe job's ranks on d, e were linked through that host",
            "passed",
            "passed");
    assertThat(states).containsExactly("UP LOST UP JOINING JOINING UP UP");
    assertThat(states(simulation.snapshot())).isEqualTo("UP LOST UP UP UP UP UP");
    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void aLastingPoolStartsWithoutAHostAndStartsThoseUnderIt() {
    simulation.hosts(5, 1).unreachable("b").also(ofSeconds(0), job(1, "c", "d", "e"));

    run();

    assertThat(outcomes()).containsExactly("passed");
    assertThat(states(simulation.snapshot())).isEqualTo("UP LOST UP UP UP");
    assertThat(simulation.poolNotices())
        .singleElement()
        .asString()
        .startsWith("cannot start host b");
  }

  @Test
  void aJobsOwnPoolNeedsEveryHost() {
    JobResult result = new Simulation().hosts(3, 2).unreachable("c").run(1, process -> 0);

    assertThat(result.failure().orElseThrow().message()).isEqualTo("cannot start host c");
  }

  @Test
  void aWaitingJobStartsOnAHostThatJoinsAndEachHostIsAccountedFor() {
    simulation.hosts(2, 2).unreachable("d");
    simulation.also(ofSeconds(1), job(60, "a", "b").ranks(8)).also(ofSeconds(2), job(1).ranks(4));
    grow(ofSeconds(3), "b", "c", "d");

    run();

    assertThat(growths)
        .containsExactly(new Growth(List.of("c"), List.of("b"), List.of("cannot start host d")));
    assertThat(simulation.processes())
        .filteredOn(rank -> rank.job() == 3)
        .hasSize(4)
        .allMatch(rank -> rank.hostName().equals("c"));
  }

  @Test
  void aDrainingInnerHostFinishesItsJobsAndThoseUnderItMove() {
    simulation
        .hosts(7, 2)
        .also(ofSeconds(1), job(5, "b"))
        .also(ofSeconds(1), job(20, "d", "f"))
        .also(ofSeconds(3), job(1, "b"))
        .also(ofSeconds(10), job(30, "e"))
        .also(ofSeconds(10), job(30, "d"));
    drain(ofSeconds(2), "b");
    simulation.atHead(
        ofSeconds(3),
        head ->
            assertThat(head.snapshot().hosts().get(1))
                .isEqualTo(new PoolSnapshot.HostRow("b", 0, 1, HostState.DRAINING)));
    look(ofSeconds(15));
    look(ofSeconds(25));

    run();

    assertThat(outcomes().getFirst()).startsWith("the host 'b' is not in the pool");
    assertThat(outcomes().subList(1, 5)).containsOnly("passed");
    assertThat(states).containsExactly("UP DRAINING UP UP UP UP UP", "UP DRAINED UP UP UP UP UP");
    assertThat(simulation.poolNotices()).isEmpty();
  }

  @Test
  void theApiShowsHostsWithTheComponentsOfItsFirstRelease() {
    simulation.hosts(3, 2).loseHost(1, ofSeconds(1));
    drain(ofSeconds(2), "a");

    run();

    List<String> seen = new ArrayList<>();
    for (Object host : simulation.snapshot().status().hosts()) {
      if (host instanceof PoolStatus.HostStatus(String name, int slots, int busy, boolean lost)) {
        seen.add(name + " " + slots + " " + busy + " " + lost);
      }
    }
    assertThat(seen).containsExactly("a 0 0 false", "b 0 0 true", "c 4 0 false");
  }

  @Test
  void ofSeveralHostsAllAreDrainedOrNone() {
    simulation.hosts(4, 2).loseHost(1, ofSeconds(1));
    simulation.atHead(
        ofSeconds(2),
        head -> {
          assertThatThrownBy(() -> head.members().drain(List.of("c", "x", "d")))
              .hasMessageContaining("'x' is not in the pool");
          assertThatThrownBy(() -> head.members().drain(List.of("c", "b")))
              .hasMessageContaining("b is lost");
          assertThatThrownBy(() -> head.members().drain(List.of("a", "c", "d")))
              .hasMessageContaining("hosts a, c, d are the last that take jobs");
        });
    look(ofSeconds(3));
    simulation.atHead(
        ofSeconds(4),
        head ->
            assertThatCode(
                    () ->
                        assertThat(head.members().drain(List.of("c", "D", "c")))
                            .containsExactly("c", "d"))
                .doesNotThrowAnyException());
    look(ofSeconds(9));

    run();

    assertThat(states).containsExactly("UP LOST UP UP", "UP LOST DRAINED DRAINED");
  }

  @Test
  void lostAndDrainedHostsComeBackInTheirOldPlaces() {
    simulation.hosts(3, 2).loseHost(1, ofSeconds(1)).also(ofSeconds(9), job(1).ranks(12));
    drain(ofSeconds(2), "a");
    simulation.atHead(
        ofSeconds(3),
        head -> {
          assertThatThrownBy(() -> head.members().drain(List.of("c")))
              .hasMessageContaining("is the last that takes jobs");
          assertThatThrownBy(() -> head.members().drain(List.of("b")))
              .hasMessageContaining("is lost");
        });
    look(ofSeconds(3));
    grow(ofSeconds(4), "b", "a");

    run();

    assertThat(states).containsExactly("DRAINED LOST UP");
    assertThat(simulation.processes())
        .filteredOn(rank -> rank.job() == 2)
        .hasSize(12)
        .allMatch(rank -> rank.hostName().equals(Simulation.hostName(rank.rank() % 3)));
  }

  @Test
  void hostsThatSomeoneElseStartsJoinByTheirAddresses() {
    simulation.hosts(1, 1).unreachable("b").unreachable("c").also(ofSeconds(9), job(1).ranks(12));
    for (String host : List.of("b", "c")) {
      simulation.atHead(
          ofSeconds(5),
          head ->
              head.members()
                  .add(entries(host), Map.of(host, simulation.listen(host)), growths::add));
    }

    run();

    assertThat(outcomes()).containsExactly("passed");
    assertThat(simulation.processes()).map(SimProcess::hostName).contains("b", "c");
  }

  @Test
  void theLaunchWaitsForAHostThatDiedAtTheRendezvousAndThoseUnderItAreLinked() {
    Simulation job = new Simulation().hosts(3, 1).checkedIn().unreachable("b");
    comeBack(job, ofSeconds(50), "b");

    assertThat(job.run(12, process -> 0).failure()).isEmpty();

    assertThat(job.processes().stream().map(SimProcess::hostName).distinct())
        .containsExactlyInAnyOrder("a", "b", "c");
    assertThat(job.poolNotices())
        .containsExactly("cannot start host b\nwaiting up to 60 s for b to come back");
  }

  @Test
  void aSuccessorThatComesBeforeTheLossIsKnownGetsThePlace() {
    Simulation job = new Simulation().hosts(3, 2).checkedIn().unreachable("b");
    comeBack(job, Duration.ZERO, "b");

    assertThat(job.run(12, process -> 0).failure()).isEmpty();

    assertThat(growths).containsExactly(new Growth(List.of("b"), List.of(), List.of()));
  }

  @Test
  void theLaunchAlsoWaitsForAHostThatIsLostMeanwhileButOnlyUpToTheStartLimit() {
    Simulation job = new Simulation().hosts(3, 2).checkedIn().unreachable("b");
    comeBack(job.loseHost(2, ofSeconds(5)), ofSeconds(10), "b");

    assertThat(job.run(1, process -> 0).failure().orElseThrow().message())
        .isEqualTo(
            "lost host c\nthe job still lacks c after 60 s; --start-timeout sets that limit");
    assertThat(job.processes()).isEmpty();
  }

  @Test
  void theLastStatusWaitsForOrphansWhoseLossTheHeadDoesNotKnowYet() {
    simulation.hosts(4, 1).loseHost(1, ofSeconds(5));
    simulation.atHead(
        ofSeconds(5),
        head ->
            head.members()
                .announceExit(
                    new Message.ExitWith(3, "why"), () -> states.add(states(head.snapshot()))));

    run();

    assertThat(states).singleElement().asString().matches("UP LOST UP (UP|JOINING)");
  }

  @Test
  void aThousandHostsJoinAndNoNodeHasMoreLinksThanTheFanOut() {
    String[] hosts =
        IntStream.rangeClosed(1, 1000).mapToObj(Simulation::hostName).toArray(String[]::new);
    simulation.hosts(1, 32).sharingMessages().also(ofSeconds(30), job(0, hosts));
    for (int first = 0; first < hosts.length; first += 100) {
      grow(ofMillis(1000 + first), Arrays.copyOfRange(hosts, first, first + 100));
    }

    run();

    assertThat(outcomes()).containsExactly("passed");
    assertThat(simulation.processes().stream().map(SimProcess::hostName).distinct()).hasSize(1001);
    assertThat(simulation.mostLinks()).isEqualTo(32);
  }

  @Test
  void aPoolThatHasUsedAllNumbersRefusesAHost() {
    Tree full = new Tree(Tree.MAX_NODES, 1);
    var linking = new Membership.Linking(full, Access.DEFAULT, Tolerance.LOSSES, Map.of());
    var config =
        new Head.Config(
            linking,
            Map.of(Tree.ROOT, HostEntry.of("a")),
            true,
            _ -> {},
            _ -> {},
            "a",
            false,
            new MemoryBudget(1 << 30),
            PoolEvents.NONE);
    Head head =
        new Head(new SimClock(1), config, LaunchFactory.of(Plugins.standard(), () -> 1), _ -> {});
    Host root = new Host("a", Topology.of(Map.of(), CpuSet.of(List.of(0)), 1), false);
    head.receive(new Message.Ready(Map.of(Tree.ROOT, root), Map.of()));

    head.members().add(entries("b"), Map.of(), growths::add);

    assertThat(growths.getFirst().failures())
        .singleElement()
        .asString()
        .contains("hosts have joined this pool 1048576 times");
  }

  @Test
  void hostsJoinDrainAndAreLostAtRandom() {
    Seeds.each(150, MembershipTest::churn);
  }

  /**
   * The simulator itself asserts the fan-out, that a job's result and an orphan's next rank come
   * only after the old ranks' end, and that all slots come back.
   */
  private static void churn(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int first = 1 + random.nextInt(10);
    int all = first + 1 + random.nextInt(8);
    boolean losses = random.nextInt(3) > 0;
    int millis = random.nextBoolean() ? 1500 : 15_000;
    Simulation pool =
        new Simulation(seed)
            .lasting(random.nextBoolean() ? Access.Engine.SSH : Access.Engine.LSF)
            .hosts(first, 1 + random.nextInt(3))
            .slowReader(ofMillis(random.nextInt(20)));
    Set<String> everLost = new HashSet<>();
    Set<String> everDrained = new HashSet<>();
    List<Growth> answers = new ArrayList<>();
    int grown = 0;
    for (int step = 0; step < 30; step++) {
      Duration time = ofMillis(random.nextInt(millis));
      int node = 1 + random.nextInt(all - 1);
      String host = Simulation.hostName(node);
      int kind = random.nextInt(10);
      if (kind < 3) {
        grown++;
        pool.atHead(time, head -> head.members().add(entries(host), Map.of(), answers::add));
      } else if (kind == 3) {
        everDrained.add(host);
        pool.atHead(time, head -> drainIfKnown(head, host));
      } else if (kind == 4 && losses) {
        everLost.add(host);
        pool.loseHost(node, time);
      } else {
        JobSpec job = job(random.nextInt(3)).ranks(1 + random.nextInt(4));
        job = job.layout(byNode());
        pool.also(time, random.nextInt(4) == 0 ? job.variable("STUBBORN", "1") : job);
      }
    }

    pool.run(1, MembershipTest::rank);

    assertThat(answers).hasSize(grown);
    for (JobResult result : pool.otherResults()) {
      result
          .failure()
          .ifPresent(
              failure ->
                  assertThat(
                          failure
                              .message()
                              .lines()
                              .findFirst()
                              .orElseThrow()
                              .replace("lost host ", ""))
                      .isIn(everLost));
    }
    for (PoolSnapshot.HostRow host : pool.snapshot().hosts()) {
      switch (host.state()) {
        case LOST -> assertThat(everLost).contains(host.name());
        case DRAINED -> assertThat(everDrained).contains(host.name());
        default -> assertThat(host.state()).as(host.name()).isEqualTo(HostState.UP);
      }
    }
    assertThat(pool.usedMemory()).isZero();
  }

  private static Layout byNode() {
    try {
      return new LayoutBuilder().mapBy("node").bindTo("none").build();
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }

  private static void drainIfKnown(Head head, String host) {
    try {
      head.members().drain(List.of(host));
    } catch (JobException e) {
      assertThat(e.getMessage()).containsAnyOf("is not in the pool", "is lost");
    }
  }

  /** It exchanges a value with its neighbour before and after it sleeps. */
  private static int rank(SimProcess process) {
    if (process.environment().containsKey("STUBBORN")) {
      process.ignoreTerm();
    }
    SimPmix pmix = new SimPmix(process);
    pmix.commit("k", "v" + process.rank());
    pmix.fence(false);
    process.print(StreamName.STDOUT, "up\n");
    process.sleep(ofSeconds(Integer.parseInt(process.environment().getOrDefault("SECONDS", "0"))));
    int peer = Math.max(0, process.rank() - 1);
    assertThat(pmix.get(peer, "k")).isEqualTo("v" + peer);
    pmix.fence();
    return pmix.finish();
  }

  /** A job with one rank on each of these hosts. */
  private static JobSpec job(int seconds, String... hosts) {
    App app =
        new App(
            List.of("app"),
            OptionalInt.empty(),
            Environment.inheriting(Map.of("SECONDS", String.valueOf(seconds))),
            "/work",
            List.of(),
            entries(hosts),
            Optional.empty());
    JobSpec spec = JobSpec.of("app").apps(List.of(app)).layout(byNode());
    return hosts.length == 0 ? spec : spec.ranks(hosts.length);
  }

  private static List<HostEntry> entries(String... hosts) {
    return Stream.of(hosts).map(HostEntry::of).toList();
  }

  private static String states(PoolSnapshot status) {
    return String.join(" ", status.hosts().stream().map(host -> host.state().name()).toList());
  }

  private void look(Duration time) {
    simulation.atHead(time, head -> states.add(states(head.snapshot())));
  }

  private void grow(Duration time, String... hosts) {
    simulation.atHead(time, head -> head.members().add(entries(hosts), Map.of(), growths::add));
  }

  private void comeBack(Simulation job, Duration time, String host) {
    job.atHead(
        time,
        head -> head.members().add(entries(host), Map.of(host, job.listen(host)), growths::add));
  }

  private void drain(Duration time, String host) {
    simulation.atHead(time, head -> drainIfKnown(head, host));
  }

  private void run() {
    assertThat(simulation.run(1, MembershipTest::rank).failure()).isEmpty();
  }

  private List<String> outcomes() {
    return simulation.otherResults().stream()
        .map(result -> result.failure().map(Failure::message).orElse("passed"))
        .toList();
  }
}
