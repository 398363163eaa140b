package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** On this machine, each exact dialect gives the output and variables of its real launcher. */
@Sandboxed
class ExactDialectsTest {
  /** Prints the variables that scripts read, the rank's CPUs, and whether it has a terminal. */
  private static final String PROBE =
      """
      #!/bin/bash
      for name in A OMPI_COMM_WORLD_{RANK,SIZE,LOCAL_RANK,LOCAL_SIZE,NODE_RANK} OMPI_UNIVERSE_SIZE \\
        OMPI_{COMMAND,ARGV,NUM_APP_CTX,APP_CTX_NUM_PROCS,WORLD_SIZE,WORLD_LOCAL_SIZE} \\
        OMPI_MCA_{initial_wdir,num_procs,orte_num_nodes} {HFI,IPATH}_NO_BACKTRACE \\
        PMI_{RANK,SIZE,HOSTNAME} MPI_LOCAL{RANKID,NRANKS} GFORTRAN_UNBUFFERED_PRECONNECTED; do
        text+=${!name:+ $name=${!name}}
      done
      [ ! -t 1 ] || text+=" terminal"
      echo "rank$text $(grep Cpus_allowed_list /proc/self/status)"
      [ "$1" != loud ] || echo warning >&2
      """;

  private static final Pattern TIME =
      Pattern.compile("\\w{3} \\w{3} [ \\d]\\d \\d\\d:\\d\\d:\\d\\d \\d{4}");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      OPENMPI4 | ./probe x y
      OPENMPI4 | -x A=1 -n 1 ./probe : -n 1 ./probe x
      OPENMPI4 | -n 2 --tag-output ./probe loud
      OPENMPI4 | -n 1 --timestamp-output ./probe loud
      OPENMPI4 | -n 1 --timestamp-output --tag-output ./probe
      OPENMPI4 | -n 1 --bind-to core ./probe : -n 1 --bind-to none ./probe
      OPENMPI5 | ./probe x y
      OPENMPI5 | -x A=1 -n 1 ./probe : -n 1 ./probe x
      OPENMPI5 | -H localhost -n 1 ./probe : -H localhost -n 1 ./probe
      OPENMPI5 | -n 2 --tag-output ./probe loud
      OPENMPI5 | -n 1 --output timestamp ./probe loud
      OPENMPI5 | -n 1 --output tag,timestamp ./probe
      OPENMPI5 | -n 1 --output rank ./probe
      OPENMPI5 | -n 1 ./probe : -n 1 --bind-to none ./probe
      MPICH    | ./probe
      MPICH    | -l -n 3 -map-by core ./probe loud
      MPICH    | -ppn 2 -n 1 ./probe : ./probe
      INTEL    | ./probe
      INTEL    | -l -n 1 ./probe loud
      INTEL    | -n 1 ./probe : ./probe
      """)
  void sameOutput(Launcher launcher, String line, Sandbox sandbox) {
    sandbox.writeProgram("probe", PROBE);
    Object[] words = line.split(" ", -1);
    Outcome theirs = launcher.real(sandbox).with(words).run().expect(0);
    Outcome ours = launcher.convene(sandbox).with(words).run().expect(0);

    assertThat(theirs.stdout()).contains("_RANK=0");
    assertThat(timeless(ours.stdout())).isEqualTo(timeless(theirs.stdout()));
    assertThat(timeless(ours.stderr()).stream().filter(text -> text.endsWith("warning")))
        .containsExactlyElementsOf(
            timeless(theirs.stderr()).stream().filter(text -> text.endsWith("warning")).toList());
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENMPI4", "OPENMPI5"})
  void moreRanksThanSlotsAreRefused(Launcher launcher, Sandbox sandbox) {
    Object[] words = {"-H", "localhost:1", "-n", 2, "true"};
    assertThat(launcher.real(sandbox).with(words).run().status()).isNotZero();
    assertThat(launcher.convene(sandbox).with(words).run().expect(125).stderr())
        .contains("2 ranks do not fit the 1 slot", "--oversubscribe");
  }

  @ParameterizedTest
  @CsvSource({
    "OPENMPI4, OPEN_MPI_4",
    "OPENMPI5, OPEN_MPI_5",
    "MPICH, MPICH_5",
    "INTEL, MPICH_4",
    "OPENMPI4, MPICH_5",
    "MPICH, OPEN_MPI_4",
    "INTEL, OPEN_MPI_5"
  })
  void anyMpiFormsOneWorld(Launcher launcher, Mpi mpi, Sandbox sandbox) {
    Command job = launcher.convene(sandbox).with("-n", 3, "--oversubscribe", mpi.compile("hello"));
    Host.assertHellos(job.run().expect(0), 3);
  }

  @ParameterizedTest
  @CsvSource({"-n 2, 2 None", "-usize 7 -n 2, 2 7", "-usize INFINITE -n 1, 1 None"})
  void mpichTellsAUniverseOnlyIfAsked(String line, String answer, Sandbox sandbox) {
    String script =
        "from mpi4py import MPI; w = MPI.COMM_WORLD; u = w.Get_attr(MPI.UNIVERSE_SIZE);"
            + " w.rank or print(w.size, u)";
    for (Command launcher :
        List.of(Launcher.MPICH.real(sandbox), Launcher.MPICH.convene(sandbox))) {
      Command job = launcher.with((Object[]) line.split(" ", -1));
      assertThat(job.with(Mpi.MPICH_5.tool("python"), "-c", script).run().expect(0).lines())
          .containsExactly(answer);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENMPI4", "OPENMPI5"})
  void aCrashKeepsBufferedLines(Launcher launcher, Sandbox sandbox) {
    Path crash = Programs.c("crash", List.of());
    assertThat(launcher.real(sandbox).with("-n", 1, crash).run().stdout()).contains("last words");
    Outcome job = launcher.convene(sandbox).with("-n", 1, crash).run().expect(139);
    assertThat(job.stdout()).isEqualTo("last words\n");
    assertThat(job.stderr()).contains("SIGSEGV").doesNotContain("--pty");
  }

  @Test
  void elsewhereTheMessageNamesPty(Sandbox sandbox) {
    Path crash = Programs.c("crash", List.of());
    Outcome lost = sandbox.convene("-n 1").with(crash).run().expect(139);
    assertThat(lost.stdout()).isEmpty();
    assertThat(lost.notices()).first().asString().contains("SIGSEGV", "--pty");
    assertThat(sandbox.convene("-n 1 --pty").with(crash).run().expect(139).stdout())
        .isEqualTo("last words\n");
    assertThat(sandbox.convene("-n 1 false").run().expect(1).stderr()).doesNotContain("--pty");
  }

  private static List<String> timeless(String text) {
    return TIME.matcher(text).replaceAll("TIME").lines().sorted().toList();
  }
}
