package dev.convene.interop.comm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs JVM ranks as processes, over real shared memory and TCP. */
@Sandboxed
class CommTest {
  private static final String THREE_HOSTS = "-H host1:3,host2:3,host3:3 --map-by node";
  private static final String[] HOSTS = {"host1", "host2", "host3"};
  private static final Duration LONG = Duration.ofMinutes(5);

  @Test
  @Tag("long")
  void collectivesMatchTheirModelsOnOneHost(Sandbox sandbox) {
    assertPassed(run(sandbox.convene("-n 9"), CollectiveCases.class, 1), 9, Host.NAME);
  }

  @Test
  void collectivesMatchTheirModelsOnThreeHosts(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-n 9 " + THREE_HOSTS);
    assertPassed(run(convene, CollectiveCases.class, 2), 9, HOSTS);
  }

  @Test
  void messagesThroughSharedMemory(Sandbox sandbox) {
    assertPassed(run(sandbox.convene("-n 3"), PointToPointCases.class), 3, Host.NAME);
    sandbox.assertNothingLeft();
  }

  @Test
  void messagesThroughTcp(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-n 3 " + THREE_HOSTS);
    assertPassed(run(convene, PointToPointCases.class), 3, HOSTS);
  }

  /**
   * The small /dev/shm holds the smallest rings of some pairs, and the other pairs must use TCP.
   */
  @Test
  void aFullSharedMemoryCostsOnlySpeed(Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "only root can mount");
    Command convene =
        sandbox
            .command("unshare", "--mount")
            .script("mount -t tmpfs -o size=200k none /dev/shm && exec convene -n 3 \"$@\"");
    assertPassed(run(convene, PointToPointCases.class, 4), 3, Host.NAME);
  }

  @Test
  void sharedMemoryHasNoNameToBeLeftBehind(Sandbox sandbox) {
    Running job = ranks(sandbox.convene("-n 2"), FailureCases.class, "hold").start().awaitLines(2);

    List<String> rings = new ArrayList<>();
    for (ProcessHandle process : sandbox.processes("java")) {
      ProcFs.read(process, "maps").lines().filter(m -> m.contains("/dev/shm/")).forEach(rings::add);
    }
    assertThat(rings).hasSize(2).allMatch(map -> map.endsWith("(deleted)"));
    job.signal("TERM").finish().expect(143);
  }

  /** Huge pages save a million page faults. */
  @Test
  @Tag("long")
  void callsAllocateNothingAndAMessageMayPassTwoGigabytes(Sandbox sandbox) {
    Command convene = sandbox.convene("-n 2 -x GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
    assertPassed(
        convene.with(Programs.jar(AllocationAndSizeCases.class)).limit(LONG).run(), 2, Host.NAME);
  }

  @Test
  void communicatorsOfEveryKind(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-n 5 " + THREE_HOSTS);
    assertPassed(run(convene, CommunicatorCases.class), 5, HOSTS);
  }

  @Test
  void aSpawnedJobConnectsToItsParent(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-n 2 -H host1:2,host2:3");
    Outcome job =
        run(convene, CommunicatorCases.class, Programs.jar(CommunicatorCases.class)).expect(0);

    List<String> wanted = new ArrayList<>(lines(2, "host1"));
    wanted.addAll(lines(3, "host2"));
    assertThat(job.lines()).containsExactlyInAnyOrderElementsOf(wanted);
  }

  @Test
  void aSpawnedJobConnectsToItsParentUnderPrterun(Sandbox sandbox) {
    Command prterun =
        sandbox.command(Mpi.OPEN_MPI_5.tool("prterun"), "--allow-run-as-root", "-n", 2);
    Outcome job =
        run(
            prterun.env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
            CommunicatorCases.class,
            Programs.java(CommunicatorCases.class.getName()));

    List<String> wanted = new ArrayList<>(lines(2, Host.NAME));
    wanted.addAll(lines(3, Host.NAME));
    assertThat(job.expect(0).lines()).containsExactlyInAnyOrderElementsOf(wanted);
  }

  @Test
  void aDeadPeerIsNamedToAllWhoWaitForIt(Sandbox sandbox) {
    Outcome job = run(sandbox.convene("-n 5 --keep-going"), FailureCases.class, "die").expect(9);

    assertThat(job.lines())
        .as("%s", job)
        .containsExactlyInAnyOrderElementsOf(lines(5, Host.NAME).subList(1, 5));
  }

  @Test
  void aReceiveFromAnySourceWaitsUntilAllHaveLeft(Sandbox sandbox) {
    assertPassed(run(sandbox.convene("-n 3"), FailureCases.class, "leave"), 3, Host.NAME);
  }

  @Test
  void anExceptionOnItsWayThroughCloseEndsTheJob(Sandbox sandbox) {
    Outcome job = run(sandbox.convene("-n 3"), FailureCases.class, "throw").expect(1);

    assertThat(job.stderr()).contains("IllegalStateException: planted");
    sandbox.assertNothingLeft();
  }

  @Test
  void anExceptionInAnyThreadEndsTheJob(Sandbox sandbox) {
    Outcome job = run(sandbox.convene("-n 2"), FailureCases.class, "thread").expect(1);

    assertThat(String.join("\n", job.notices())).contains(Host.rank(1), "NoSuchElementException");
  }

  @Test
  void collectivesThatDoNotMatchAreReportedWithBothRanks(Sandbox sandbox) {
    List<String> said =
        run(sandbox.convene("-n 2"), FailureCases.class, "mismatch").expect(0).lines();

    assertReported(said, 0, "rank 0 made call 1, allReduce of 1 int by SUM", "allReduce of 2 ints");
    assertReported(said, 1, "by SUM", "rank 1 made call 1, allReduce of 100000 ints by MAX");
    assertReported(said, 2, "rank 0 made call 1, broadcast of 1 int with root 0", "with root 1");
    assertReported(said, 3, "rank 0 made call 1, broadcast of 1 int with root 1", "with root 0");
    assertReported(said, 4, "rank 0 made call 1, gather", "rank 1 made call 1, barrier");
    assertReported(said, 5, "rank 1 sent 1 int, but rank 0 expected 2");
    assertThat(said).filteredOn(line -> line.matches("OP_FAILED .*by zero")).hasSize(2);
  }

  @Test
  void countsThatDifferAreReportedThoughEveryMessageFits(Sandbox sandbox) {
    assertPassed(run(sandbox.convene("-n 3"), FailureCases.class, "counts"), 3, Host.NAME);
  }

  @Test
  void aRankThatClosesInPlaceOfACollectiveIsNamed(Sandbox sandbox) {
    assertPassed(run(sandbox.convene("-n 3"), FailureCases.class, "skip"), 3, Host.NAME);
  }

  @Test
  void anInterruptedThreadCanCloseTheWorld(Sandbox sandbox) {
    assertPassed(run(sandbox.convene("-n 2"), FailureCases.class, "interrupt"), 2, Host.NAME);
  }

  @Test
  void anInterfaceThatIsNotThereIsNamed(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-n 2 -x CONVENE_IFACE=ib7 " + THREE_HOSTS);

    assertThat(run(convene, CommunicatorCases.class).expect(1).stderr())
        .contains("CONVENE_IFACE names 'ib7', which has no address here");
  }

  @Test
  void aLauncherWithoutPmixIsRefused(Sandbox sandbox) {
    Outcome job = run(Mpi.MPICH_4.launcher(sandbox, 2), CommunicatorCases.class);

    assertThat(job.status()).isNotZero();
    assertThat(job.stderr()).contains("this launcher offers no PMIx");
  }

  private static void assertReported(List<String> said, int index, String... parts) {
    assertThat(said)
        .filteredOn(line -> line.startsWith("MISMATCH collectives on 'c" + index + "'"))
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).contains(parts));
  }

  /**
   * A small young generation reuses its pages, where a large one would keep faulting in new ones.
   */
  private static Command ranks(Command launcher, Class<?> program, Object... arguments) {
    List<Object> java = new ArrayList<>(List.of(Programs.java(program.getName())));
    java.addAll(1, List.of("-XX:+UseSerialGC", "-Xmn16m"));
    return launcher.with(java.toArray()).with(arguments).limit(LONG);
  }

  private static Outcome run(Command launcher, Class<?> program, Object... arguments) {
    return ranks(launcher, program, arguments).run();
  }

  private static void assertPassed(Outcome job, int size, String... hosts) {
    assertThat(job.expect(0).lines()).containsExactlyInAnyOrderElementsOf(lines(size, hosts));
  }

  private static List<String> lines(int size, String... hosts) {
    return IntStream.range(0, size)
        .mapToObj(rank -> "rank " + rank + " of " + size + " on " + hosts[rank % hosts.length])
        .toList();
  }
}
