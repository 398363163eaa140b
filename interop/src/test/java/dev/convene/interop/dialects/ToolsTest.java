package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Convene under the tools that call a launcher for the user. */
@Sandboxed
class ToolsTest {
  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "MPICH_4"})
  void ctestRunsAProjectsTests(Mpi mpi, Sandbox sandbox) {
    Command cmake = sandbox.command(Peers.debian("/usr/bin/cmake"));
    cmake
        .with("-S", Checkout.PROGRAMS.resolve("cmake"), "-B", ".")
        .with(
            "-DMPI_C_COMPILER=" + mpi.tool("mpicc"),
            "-DMPIEXEC_EXECUTABLE=" + Checkout.INSTALLED.resolve("bin/convene"))
        .run()
        .expect(0);
    cmake.with("--build", ".").run().expect(0);

    assertThat(sandbox.command("ctest", "--verbose").run().expect(0).stdout())
        .contains(
            "bin/convene \"-n\" \"3\"",
            "0 tests failed out of 2",
            "rank 0 of 1 on " + Host.NAME,
            "rank 2 of 3 on " + Host.NAME + ": sum 6");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      OPEN_MPI_5 | convene -n 1 -host localhost:17
      MPICH_5    | convene -n 1 -usize 17
      MPICH_5    | env MPIEXEC_UNIVERSE_SIZE=17 convene -n 1
      """)
  void mpi4pyLearnsTheUniverse(Mpi mpi, String line, Sandbox sandbox) {
    String script =
        "from mpi4py import MPI; w = MPI.COMM_WORLD; print(w.size, w.Get_attr(MPI.UNIVERSE_SIZE))";
    Command job =
        sandbox.command((Object[]) line.split(" ", -1)).with(mpi.tool("python"), "-c", script);
    assertThat(job.run().expect(0).lines()).containsExactly("1 17");
  }

  @Test
  void horovodInOpenMpisForm(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene(
                "--allow-run-as-root --tag-output -np 2 -H localhost:2 -bind-to none -map-by slot -mca pml ob1"
                    + " -mca btl ^openib -mca plm_rsh_no_tree_spawn true -mca plm_rsh_num_concurrent 2 -mca btl_tcp_if_include lo -x PATH --output-filename logs")
            .with("-mca", "plm_rsh_args", "-p 2222", Mpi.OPEN_MPI_4.compile("hello"))
            .run()
            .expect(0);
    String second = "[1] rank 1 of 2 on " + Host.NAME + ": sum 3";
    assertThat(job.lines()).hasSize(2).contains(second);
    assertThat(sandbox.file("logs/1/rank.1/stdout")).hasContent(second);
  }

  @Test
  void horovodInHydrasForm(Sandbox sandbox) {
    sandbox
        .convene(
            "-l -np 2 -ppn 2 -hosts localhost -genv A 1 -iface lo -outfile-pattern out.%r -bootstrap=ssh")
        .with("-bootstrap-exec-args", "-p 2222", Mpi.MPICH_4.compile("hello"))
        .run()
        .expect(0);
    assertThat(sandbox.file("out.1")).hasContent("[1] rank 1 of 2 on " + Host.NAME + ": sum 3");
  }

  @Test
  void torchFindsItsVariables(Sandbox sandbox) {
    Command job =
        sandbox
            .convene("--torch-env -n 2")
            .script(
                "echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $GROUP_RANK $MASTER_ADDR $MASTER_PORT");
    List<String> lines = job.run().expect(0).lines();
    String port = lines.getFirst().replaceAll(".* ", "");
    assertThat(Integer.parseInt(port)).isBetween(1024, 65535);
    assertThat(lines)
        .containsExactlyInAnyOrder("0 2 0 2 0 localhost " + port, "1 2 1 2 0 localhost " + port);
    assertThat(job.env("MASTER_PORT", 29500).run().expect(0).lines())
        .hasSize(2)
        .allMatch(line -> line.endsWith(" 29500"));
  }

  @Test
  void torchGetsARunIdAndOneThreadForEachOfSeveralRanks(Sandbox sandbox) {
    String report =
        "[[ $TORCHELASTIC_RUN_ID == \"$CONVENE_JOB\" ]] && echo ${OMP_NUM_THREADS-unset}";
    Command two = sandbox.convene("--torch-env -n 2").script(report);
    assertThat(two.run().expect(0).lines()).containsExactly("1", "1");
    assertThat(two.env("OMP_NUM_THREADS", 3).run().expect(0).lines()).containsExactly("3", "3");
    assertThat(sandbox.convene("--torch-env -n 1").script(report).run().expect(0).lines())
        .containsExactly("unset");
    String own = "--torch-env -x TORCHELASTIC_RUN_ID=mine -n 1 printenv TORCHELASTIC_RUN_ID";
    assertThat(sandbox.convene(own).run().expect(0).lines()).containsExactly("mine");

    Command plan = sandbox.convene("--dry-run --torch-env -n 2 true");
    assertThat(plan.run().expect(0).stdout()).contains("OMP_NUM_THREADS=1");
    assertThat(plan.env("OMP_NUM_THREADS", 3).run().expect(0).stdout())
        .doesNotContain("OMP_NUM_THREADS=");
  }

  @Test
  void hydrasTimeoutIsKept(Sandbox sandbox) {
    sandbox.convene("-n 1 sleep 1000").env("MPIEXEC_TIMEOUT", 1).run().expect(124);
  }

  @Test
  void aDryRunStartsNothingAndShowsNoValue(Sandbox sandbox) {
    sandbox.writeProgram("ssh", "#!/bin/sh\ntouch ran\n");
    Outcome plan =
        sandbox
            .convene(
                "--dry-run --ssh-agent ./ssh --torch-env -x KEY=secret -H a:2000,localhost -n 2001 touch ran")
            .env("TOKEN", "secret")
            .run()
            .expect(0);
    assertThat(plan.lines().stream().map(line -> line.replaceAll(" +", " ")))
        .contains(
            "RANK HOST CPUS PROGRAM",
            "1999 a any touch ran",
            "2000 " + Host.NAME + " any touch ran",
            " CONVENE_SIZE=2001",
            " MASTER_ADDR=a",
            "Set by options: KEY");
    assertThat(
            plan.lines().stream()
                .limit(2002)
                .map(line -> line.replaceAll("(CPUS|any).*", "").length())
                .distinct())
        .hasSize(1);
    assertThat(plan.stdout())
        .contains("assumes that each has the topology of this one")
        .doesNotContain("secret");
    assertThat(sandbox.file("ran")).doesNotExist();
  }
}
