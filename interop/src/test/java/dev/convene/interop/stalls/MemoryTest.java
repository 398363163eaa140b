package dev.convene.interop.stalls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cgroup;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Work within the stated limits never runs Convene out of memory, in a small cgroup either. */
@Sandboxed
class MemoryTest {
  private static final long SMALL = 200_000_000;

  /** Prints $1 bytes with no newline. */
  private static final String LINE = "head -c $1 /dev/zero | tr '\\0' x";

  private static Path bulk() {
    return Libpmix.V5.compile("pmix_bulk");
  }

  @Tag("long")
  @Test
  void aFenceOfEightyMegabytesOnSixHosts(Sandbox sandbox) {
    try (Cluster cluster = Cluster.separate(6)) {
      Outcome job =
          cluster
              .convene(sandbox, "-H host1:1,host2:1,host3:1,host4:1,host5:1,host6:1 -x KIB=14000")
              .with(bulk(), "collect")
              .run();

      assertThat(job.expect(0).lines())
          .hasSize(6)
          .allMatch(line -> line.matches("rank . of 6 on host.*"));
      assertThat(job.lines()).map(line -> line.split(" ", -1)[5]).doesNotHaveDuplicates();
      assertThat(job.stderr()).isEmpty();
    }
  }

  @Test
  void aFenceInPiecesThroughAnInnerNode(Sandbox sandbox) {
    Outcome job =
        Where.REMOTE
            .convene(sandbox, "-H host1:1,host2:1,host3:1 --fan-out 1 -x KIB=3000")
            .with(bulk(), "collect")
            .run();

    assertThat(job.expect(0).lines())
        .map(line -> line.split(" with", -1)[0])
        .containsExactlyInAnyOrder(
            "rank 0 of 3 on host1", "rank 1 of 3 on host2", "rank 2 of 3 on host3");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void fortyEightJobsEachHoldAnUnfinishedLine(Where where, Sandbox sandbox) {
    sandbox.write("rank", "(" + LINE + "); : >held.$CONVENE_JOB; await go; echo");
    sandbox.write("jobs", "-n 1 bash rank 15000000\n".repeat(48));
    Running batch =
        where
            .command(sandbox)
            .script(
                "set -o pipefail; convene batch %s jobs | tr -d '\\n' | wc -c"
                    .formatted(where.hosts(48)))
            .start();

    batch.await(
        "48 lines",
        () ->
            sandbox.directory().toFile().list((_, name) -> name.startsWith("held.")).length == 48);
    sandbox.touch("go");

    Outcome all = batch.finish().expect(0);
    assertThat(all.lines()).containsExactly(String.valueOf(48 * 15_000_000));
    assertThat(all.stderr()).contains("48 passed, 0 failed");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void thirtyTwoRanksCommitMoreThanAJobMayStore(Where where, Sandbox sandbox) {
    Outcome job =
        where
            .convene(sandbox, where.hosts(32) + " -x KIB=" + 29 * 1024)
            .with(bulk(), "commit")
            .run();

    assertThat(job.expect(0).lines())
        .hasSize(32)
        .allMatch(line -> line.contains(" of 32 on " + where.host()));
    assertThat(job.notices().getFirst()).endsWith("a job may store 256 MiB on a host");
    assertThat(job.stderr()).doesNotContain("out of memory");
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({"HERE, x", "REMOTE, x", "HERE, \\001"})
  void outputWithNoNewlineAsJsonInASmallCgroup(Where where, String letter, Sandbox sandbox) {
    try (Cgroup group = Cgroup.memory(SMALL)) {
      sandbox.command("mkfifo", "json").run().expect(0);
      // Only the text of the lines is left, with a letter for each escape.
      Running count =
          sandbox.shell("sed 's/\\\\u0001/x/g' <json | grep -o '\"xx*' | tr -cd x | wc -c").start();
      String rank = "head -c 50000000 /dev/zero | tr '\\0' '" + letter + "'";

      Outcome ended =
          where
              .conveneAfter(sandbox, group.enter(), where.hosts(4) + " --json")
              .script(rank)
              .under("bash", "-c", "exec \"$@\" >json", "bash")
              .run();

      assertThat(ended.expect(0).stderr()).isEmpty();
      assertThat(count.finish().expect(0).lines()).containsExactly("200000000");
      assertThat(group.oomKills()).isZero();
    }
  }

  @Tag("long")
  @Test
  void aPoolWithSeveralJobsNearTheirLimitsAtOnce(Sandbox sandbox) {
    // The pool alone is in the cgroup, so that its ranks' memory does not count.
    try (Cgroup group = Cgroup.memory(2 * SMALL)) {
      Where.HERE
          .conveneAfter(sandbox, group.enter(), "pool start p -H localhost:32")
          .run()
          .expect(0);
      String outside =
          "echo 0 >/sys/fs/cgroup/memory$(sed -n 's/.*:memory://p' /proc/%d/cgroup)/cgroup.procs; "
              .formatted(ProcessHandle.current().pid());
      List<Running> greedy = new ArrayList<>();
      List<Running> writers = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        greedy.add(
            sandbox
                .convene("--pool p -n 6 -x KIB=4000")
                .script(outside + "exec $1 commit")
                .with(bulk())
                .start());
        writers.add(
            sandbox
                .shell(
                    "convene --pool p -n 2 --tag-output bash -c \"$1\" bash 16000000 | tr -cd x | wc -c")
                .with(outside + LINE)
                .start());
      }

      Outcome modest = sandbox.convene("--pool p -n 2 -x KIB=16").with(bulk(), "collect").run();

      assertThat(modest.expect(0).lines()).hasSize(2);
      for (Running job : writers) {
        assertThat(job.finish().expect(0).lines()).containsExactly("32000000");
      }
      for (Running job : greedy) {
        assertThat(job.finish().notices()).noneMatch(line -> line.contains("out of memory"));
      }
      assertThat(
              sandbox
                  .convene("--pool p -n 2 -x KIB=4000")
                  .with(bulk(), "collect")
                  .run()
                  .expect(0)
                  .lines())
          .hasSize(2);
      assertThat(group.oomKills()).isZero();
      sandbox.convene("pool stop p").run().expect(0);
      assertThat(sandbox.convene("pool log p").run().stdout())
          .doesNotContain("out of memory")
          .endsWith("was stopped\n");
    }
  }

  @Tag("long")
  @Test
  void aPoolRefusesAJobThatItHasNoRoomToKeep(Sandbox sandbox) {
    try (Cgroup group = Cgroup.memory(SMALL)) {
      Where.HERE
          .conveneAfter(sandbox, group.enter(), "pool start p -H localhost:1")
          .run()
          .expect(0);
      sandbox.write("app", "-n 1 true " + "x".repeat(20 << 20));

      Outcome job = sandbox.convene("--pool p --app app").run().expect(125);

      assertThat(job.stderr())
          .contains("the pool cannot take the job: memory is short on " + Host.NAME);
      assertThat(sandbox.convene("--pool p -n 1 hostname").run().expect(0).lines())
          .containsExactly(Host.NAME);
      sandbox.convene("pool stop p").run().expect(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"host1", "host3"})
  void aRankThatRaisesEventsIsSlowedWhileALinkIsStalled(String host, Sandbox sandbox) {
    Running job =
        Where.REMOTE
            .convene(
                sandbox, "--stall-after 1s --host-timeout 80s -x KIB=64 -H " + host + ":1,host2:1")
            .with(bulk(), "notify")
            .start();
    job.await("the ranks", () -> Files.exists(sandbox.file("ready")));
    long node = Where.REMOTE.node(sandbox).pid();

    sandbox.shell("kill -STOP $1; : >go").with(node).run().expect(0);
    job.awaitStderr("rank 0 has waited 1 s for other hosts to take its events");

    assertThat(job.peakMegabytes())
        .as("the Head, to which 128 MiB of events would go")
        .isLessThan(110);
    sandbox.shell("kill -CONT $1").with(node).run().expect(0);
    assertThat(job.finish().expect(0).lines())
        .hasSize(2)
        .anyMatch(line -> line.startsWith("rank 0 of 2 on " + host));
  }
}
