package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Hosts with sshd and no Convene: an empty file system hides the installation on all but host1.
 * Each has a home directory of its own.
 */
@Sandboxed
class StageConveneTest {
  private static final String CACHE = "/run/home/.cache/convene/builds";

  /** Says where the rank's Node runs from. */
  private static final String REPORT =
      "echo $CONVENE_RANK/$CONVENE_SIZE $(hostname) $(readlink /proc/$PPID/exe | cut -d/ -f1-6)";

  private static ClusterFixture withoutConvene(Cluster cluster, Sandbox sandbox, String... hosts) {
    ClusterFixture fixture = new ClusterFixture(cluster, sandbox);
    for (String host : hosts) {
      fixture.run(host, "mount -t tmpfs tmpfs " + Checkout.INSTALLED);
    }
    return fixture;
  }

  @Test
  @Tag("long")
  void eachHostOfTheTreeGetsOneCopyAndKeepsIt(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = withoutConvene(own, sandbox, "host2", "host3");
      Command job =
          fixture.convene("-H host2,host3 -N 1 --fan-out 1 --stage-convene").script(REPORT);

      Outcome first = job.run().expect(0);
      Outcome second = job.run().expect(0);

      assertThat(first.lines())
          .containsExactlyInAnyOrder("0/2 host2 " + CACHE, "1/2 host3 " + CACHE);
      assertThat(first.notices())
          .satisfiesExactly(
              line -> assertThat(line).endsWith("copying Convene to host host2"),
              line -> assertThat(line).endsWith("copying Convene to host host3"));
      assertThat(second.lines()).containsExactlyInAnyOrderElementsOf(first.lines());
      assertThat(second.notices()).isEmpty();
      fixture.awaitNothingLeft();
    }
  }

  @Test
  void aHostThatHasThisBuildGetsNoCopy(Sandbox sandbox) {
    Outcome job =
        ClusterFixture.shared(sandbox).convene("-H host2:1 --stage-convene").script(REPORT).run();

    assertThat(job.expect(0).stdout()).startsWith("0/1 host2 /").doesNotContain(CACHE);
    assertThat(job.notices()).isEmpty();
  }

  @Test
  void aCopyThatCannotBeMadeIsExplainedAndLeavesNothing(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(2)) {
      ClusterFixture fixture = withoutConvene(own, sandbox, "host2");
      String job = "-H host2 --stage-convene ";

      // The stream ends early, as when the login is cut.
      Path cuts =
          fixture.script(
              "cuts", "[[ $* != *mktemp* ]] || exec < <(head -c 2097152)\nexec ssh \"$@\"");
      assertThat(fixture.convene(job + "--ssh-agent " + cuts + " true").run().expect(125).stderr())
          .contains("cannot copy Convene to host host2", "no whole copy");
      assertThat(own.file("host2", CACHE)).isEmptyDirectory();

      fixture.run("host2", "mount -t tmpfs -o size=1m tmpfs " + CACHE);
      assertThat(fixture.convene(job + "true").run().expect(125).stderr())
          .contains("cannot copy Convene to host host2", "no whole copy could be made in " + CACHE);
      assertThat(own.file("host2", CACHE)).isEmptyDirectory();

      // A script stands in for another machine's uname.
      fixture.run(
          "host2",
          "mount --bind " + fixture.script("uname", "echo Linux riscv64") + " /usr/bin/uname");
      assertThat(fixture.convene(job + "true").run().expect(125).stderr())
          .contains("another kind of machine", "that host is Linux riscv64");
    }
  }

  @Test
  @Tag("long")
  void twoStartsAtOnceShareOneBuildAndAPoolCopiesToHostsThatJoin(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = withoutConvene(own, sandbox, "host2", "host3");
      // Neither copy begins until both starts have found the cache empty.
      Path waits =
          fixture.script(
              "waits",
              "[[ $* != *mktemp* ]] || { touch $NAME.up; await p.up; await job.up; }\nexec ssh \"$@\"");
      String options = "-H host2:1 --stage-convene --ssh-agent " + waits;
      Running pool = fixture.convene("pool start p " + options).env("NAME", "p").start();
      Running job = fixture.convene(options).script(REPORT).env("NAME", "job").start();
      pool.finish().expect(0);
      assertThat(job.finish().expect(0).lines()).containsExactly("0/1 host2 " + CACHE);
      assertThat(fixture.run("host2", "ls " + CACHE)).matches("\\p{XDigit}{16}-\\w+");

      fixture.convene("pool grow p -H host3:1").run().expect(0);

      assertThat(fixture.convene("--pool p -n 2").script(REPORT).run().expect(0).lines())
          .containsExactlyInAnyOrder("0/2 host2 " + CACHE, "1/2 host3 " + CACHE);
      fixture.convene("pool stop p").run().expect(0);
    }
  }
}
