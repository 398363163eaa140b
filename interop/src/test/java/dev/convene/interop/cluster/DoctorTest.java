package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code convene doctor} finds faults that are really there, and no others. */
@Sandboxed
class DoctorTest {
  @Test
  void soundHostsShareTheirLines(Sandbox sandbox) throws IOException {
    Cluster cluster = Cluster.shared();
    Outcome doctor =
        cluster
            .convene(sandbox, "doctor --json -H host1,host2")
            .with(Mpi.OPEN_MPI_4.compile("hello"))
            .run()
            .expect(0);

    assertThat(findings(doctor))
        .allMatch(finding -> finding.matches("ok \\S+ host1,host2 .*"))
        .anyMatch(finding -> finding.matches("ok program .* uses /.*libmpi\\.so.*"))
        .map(finding -> finding.split(" ", 3)[1])
        .containsExactly(
            "logins",
            "links",
            "versions",
            "limits",
            "shared-memory",
            "temporary-directory",
            "working-directory",
            "mpi",
            "program",
            "gpus",
            "stack-tools",
            "ptrace");
    cluster.awaitNothingLeft(sandbox);
  }

  /** The script in place of eu-stack stands in for a kernel that forbids ptrace. */
  @Test
  void eachFaultOfAHostGetsItsAdvice(Sandbox sandbox) {
    assumeTrue(Host.isRoot(), "only root can mount");
    Outcome doctor =
        sandbox
            .command("unshare", "--mount")
            .script(
                """
                mount -t tmpfs -o size=64m none /dev/shm
                echo 'int f(void) { return 0; }' | gcc -shared -xc -o libgone.so -
                echo 'int f(void); int main(void) { return f(); }' | gcc -xc -o app - -L. -lgone
                mkdir bin
                printf '#!/bin/sh\\necho Operation not permitted; exit 2' >bin/eu-stack
                chmod +x bin/eu-stack
                export PATH=$PWD/bin:$PATH TMPDIR=/no/such
                exec prlimit --nofile=100 --nproc=200 convene doctor --default-slots 16 ./app
                """)
            .run()
            .expect(1);

    assertThat(doctor.stdout().replaceAll(" +", " "))
        .contains(
            "problem limits the hard limit on open files allows 8 ranks, but there are 16 slots\n to do: ",
            "warning limits you may have only 200 processes",
            "warning shared-memory /dev/shm has only 64 MiB free for 16 slots",
            "warning temporary-directory no file can be written in '/no/such'\n to do: set TMPDIR",
            "app' cannot be loaded: libgone.so => not found\n to do: ",
            "warning ptrace a debugger cannot attach")
        .endsWith("\n2 problems and 4 warnings\n");
  }

  @Test
  void aJavaFileNeedNotBeExecutableAndEveryMpiOnPathIsNamed(Sandbox sandbox) {
    sandbox.touch("A.java");
    Outcome doctor =
        sandbox
            .shell("ln -s /usr/bin/mpiexec.hydra mpiexec; PATH=$PWD:$PATH convene doctor A.java")
            .run();

    assertThat(doctor.expect(0).stdout())
        .containsPattern("ok +program +'A.java' exists")
        .containsPattern("ok +mpi .*/mpiexec: HYDRA .*; later on PATH is .*Open MPI");
  }

  @Test
  void aScriptNeedsItsInterpreterAndABrokenLauncherHidesNoOther(Sandbox sandbox) {
    sandbox.writeProgram("mpirun", "#!/bin/sh\r\n");

    assertThat(sandbox.shell("PATH=$PATH:$PWD convene doctor ./mpirun").run().expect(1).stdout())
        .containsPattern("problem +program +cannot run .*the script has Windows line ends")
        .containsPattern("ok +mpi .*Open MPI.*; later on PATH is .*/mpirun: it does not run");
    assertThat(sandbox.shell("PATH=$PWD:$PATH convene doctor A.class").run().expect(0).stdout())
        .containsPattern("ok +program +'A.class' names a class")
        .containsPattern("warning +mpi +cannot run /.*/mpirun: .*No such file");
  }

  @Test
  void aTruncatedProgramGetsAWarning(Sandbox sandbox) {
    Outcome doctor =
        sandbox.shell("head -c 100 /bin/true >cut; chmod +x cut; convene doctor ./cut").run();

    assertThat(doctor.expect(0).stdout()).containsPattern("warning +program +ldd cannot list");
  }

  @Tag("long")
  @Test
  void aHostThatIsDownOrDiffersIsNamedAndTheOthersAreChecked(Sandbox sandbox) throws IOException {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      LinksTest.rewire(fixture);
      fixture.drop("host3", "iifname != lo tcp dport > 5001 ct state new");
      fixture.run("host1", "mkdir /var/tmp/own && ln -s /usr/bin/mpirun.mpich /var/tmp/own/mpirun");

      Outcome doctor =
          own.on("host1", sandbox, "sh", "-c")
              .with(
                  "cd /var/tmp/own && PATH=$PWD:$PATH exec convene doctor --json --ports 5000-5001"
                      + " -H host1,host2,host3,nohost")
              .run()
              .expect(1);

      assertThat(findings(doctor))
          .anyMatch(finding -> finding.matches("(?s)problem logins nohost .*nohost.*"))
          .anyMatch(finding -> finding.matches("warning links host1 .* host2 at .*172.17.0.1.*"))
          .anyMatch(finding -> finding.startsWith("problem links host2 cannot connect to host3"))
          .anyMatch(finding -> finding.startsWith("problem working-directory host2,host3 "))
          .anyMatch(finding -> finding.matches("ok mpi host1 .*HYDRA.* Version: 4.*"))
          .contains("warning mpi host1,host2,host3 the hosts differ");
      fixture.awaitNothingLeft();
    }
  }

  @Tag("long")
  @Test
  void withNoHostUpItSaysWhy(Sandbox sandbox) throws IOException {
    Outcome doctor =
        Cluster.shared()
            .convene(sandbox, "doctor --json --start-timeout 2s -H nohost,nohost2")
            .run()
            .expect(1);

    assertThat(findings(doctor))
        .satisfiesExactly(
            first ->
                assertThat(first)
                    .startsWith("problem logins nohost host nohost did not")
                    .doesNotContain("nohost2"),
            second -> assertThat(second).startsWith("problem logins nohost2 host nohost2 did not"))
        .allSatisfy(
            finding ->
                assertThat(finding)
                    .contains("did not start within 2 s", "resolve")
                    .doesNotContain("pool", "trying again"));
  }

  @Tag("long")
  @Test
  void theHostsOfAnAllocationAreChecked(Sandbox sandbox) throws IOException {
    Outcome doctor =
        Cluster.shared()
            .on("host1", sandbox, "salloc", "-Q", "-N", 2, "convene", "doctor", "--json")
            .run()
            .expect(0);

    assertThat(findings(doctor))
        .anyMatch(finding -> finding.matches("ok links host\\d,host\\d .*"));
  }

  /** The level, the check, the hosts and the message of each. Only one that is ok has no advice. */
  private static List<String> findings(Outcome doctor) throws IOException {
    List<String> findings = new ArrayList<>();
    for (String line : doctor.lines()) {
      JsonNode finding = new ObjectMapper().readTree(line);
      String level = finding.get("level").asText();
      assertThat(finding.has("advice")).as(line).isEqualTo(!level.equals("ok"));
      List<String> hosts = new ArrayList<>();
      finding.get("hosts").forEach(host -> hosts.add(host.asText()));
      findings.add(
          String.join(
              " ",
              level,
              finding.get("check").asText(),
              String.join(",", hosts),
              finding.get("message").asText()));
    }
    return findings;
  }
}
