package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What sites and scripts set for another launcher does not stop a job. */
@Sandboxed
class SiteSettingsTest {
  private static final String SIZE = "printenv CONVENE_SIZE";

  @ParameterizedTest
  @CsvSource({
    "OMPI_MCA_plm, ^tm, 0",
    "I_MPI_HYDRA_IFACE, absent0, 1",
    "OMPI_MCA_plm_rsh_agnet, ssh, 1",
    "PRTE_MCA_hwloc_use_topo_file, /etc/topology.xml, 1"
  })
  void variable(String name, String value, int warnings, Sandbox sandbox) {
    Outcome job = sandbox.convene("-n 2 " + SIZE).env(name, value).run().expect(0);

    assertThat(job.lines()).containsExactly("2", "2");
    assertThat(job.notices())
        .hasSize(warnings)
        .allMatch(line -> line.contains(name + " is ignored"));
  }

  @Test
  void aBatchWarnsOnceOfTheSiteAndOnceOfItsLines(Sandbox sandbox) {
    sandbox.write("jobs", "--novm echo a\n--novm echo b\n");

    for (String input : new String[] {"jobs", "- <jobs"}) {
      Outcome batch =
          sandbox.shell("convene batch -n 1 " + input).env("PRTE_MCA_any", 1).run().expect(0);

      assertThat(batch.lines()).containsExactlyInAnyOrder("a", "b");
      assertThat(batch.stderr())
          .containsOnlyOnce("PRTE_MCA_any is ignored")
          .containsOnlyOnce("--novm is ignored");
    }
  }

  @Test
  void aRankThatStartsAJobIsNotWarnedOfItsLaunchersVariables(Sandbox sandbox) {
    Outcome job =
        Mpi.OPEN_MPI_4
            .launcher(sandbox, 1)
            .script("convene -n 1 convene -n 2 " + SIZE)
            .run()
            .expect(0);

    assertThat(job.lines()).containsExactly("2", "2");
    assertThat(job.notices()).isEmpty();
  }

  @Test
  void theAllocationIsShown(Sandbox sandbox) {
    Outcome job = sandbox.convene("--display-allocation -H localhost:2 " + SIZE).run().expect(0);

    assertThat(job.lines()).containsExactly("2", "2");
    assertThat(job.notices()).singleElement().asString().endsWith(" has 2 slots");
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
  void noHintContradictsTheSitesFile(Mpi mpi, Sandbox sandbox) {
    sandbox.write(
        "site/openmpi-mca-params.conf", "btl_tcp_if_exclude = 192.0.2.0/24\nbtl = ^openib,ofi\n");

    Outcome job =
        sandbox
            .convene("-n 2")
            .with(mpi.compile("hello"))
            .env("OPAL_SYSCONFDIR", sandbox.file("site"))
            .run()
            .expect(0);

    Host.assertHellos(job, 2);
    assertThat(job.stderr()).doesNotContain("btl_tcp_if_");
  }

  @Test
  void theSitesFileIsFoundByTheProgramsRunPath(Sandbox sandbox) {
    sandbox.write("mpi/etc/openmpi-mca-params.conf", "btl_tcp_if_exclude = docker0\n");
    sandbox.write("show.c", "#include <stdlib.h>\nint main(void) { return system(\"env\"); }\n");
    sandbox
        .shell("mkdir mpi/lib; gcc show.c -o show -Wl,-rpath,'/absent/lib:$ORIGIN/mpi/lib'")
        .run()
        .expect(0);
    // The choice of an interface is left to the site's file as a hint is, but on any hardware.
    String ours = "OMPI_MCA_btl_tcp_if_include=lo";

    assertThat(sandbox.convene("-n 1 --iface lo env").run().expect(0).lines()).contains(ours);
    assertThat(sandbox.convene("-n 1 --iface lo ./show").run().expect(0).lines())
        .contains("CONVENE_IFACE=lo")
        .doesNotContain(ours);
  }

  @Test
  void verboseSaysWhenNoRankHasJoined(Sandbox sandbox) {
    Object hello = Mpi.MPICH_4.compile("hello");

    Outcome alone = sandbox.convene("--verbose -n 2 env -i").with(hello).run().expect(0);
    Outcome together = sandbox.convene("--verbose -n 2 env").with(hello).run().expect(0);

    assertThat(alone.lines()).hasSize(2).allMatch(line -> line.contains("0 of 1"));
    assertThat(alone.stderr()).containsOnlyOnce("no rank joined");
    Host.assertHellos(together, 2);
    assertThat(together.stderr()).doesNotContain("no rank joined");
  }

  @Test
  void anAssignmentBeforeTheProgramIsExplained(Sandbox sandbox) {
    assertThat(sandbox.convene("-n 1 X=2 ./app").run().expect(127).stderr())
        .contains("'X=2'", "use -x");
  }
}
