package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The variables that Convene adds to the user's, and those that it takes away. */
class HintsTest {
  private final Simulation simulation = new Simulation();

  private Map<String, String> seenBy(int ranks) {
    Map<String, String> seen = new HashMap<>();
    simulation.run(
        ranks,
        process -> {
          seen.putAll(process.environment());
          return 0;
        });
    return seen;
  }

  @Test
  void aPlainHostGetsThem() {
    assertThat(seenBy(4))
        .containsEntry("OMPI_MCA_pml", "ob1")
        .containsEntry("UCX_MEM_EVENTS", "no")
        .doesNotContainKey("OMPI_MCA_mpi_oversubscribe");
  }

  @Test
  void aHostWithAFabricGetsNoneButRanksStillYield() {
    simulation.withFabric();
    assertThat(seenBy(5))
        .doesNotContainKeys("OMPI_MCA_pml", "OMPI_MCA_btl", "UCX_MEM_EVENTS")
        .containsEntry("OMPI_MCA_mpi_oversubscribe", "1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pml = ucx\n",
        "\uFEFFpml=ucx\r\n",
        "# btl = self\n  pml\t= ucx # why",
        "--mca osc ucx -mca pml ucx",
        "-x OMPI_MCA_pml=ucx"
      })
  void theUsersFileWins(String file) {
    simulation
        .environment(Map.of("HOME", "/home/u"))
        .file("/home/u/.openmpi/mca-params.conf", file);
    assertThat(seenBy(1))
        .doesNotContainKeys("OMPI_MCA_pml", "UCX_MEM_EVENTS")
        .containsKey("OMPI_MCA_btl");
  }

  @ParameterizedTest
  @CsvSource({
    "PATH, /bin:/mpi/bin/, /mpi/etc",
    "LD_LIBRARY_PATH, /mpi/lib64, /mpi/etc",
    "OPAL_PREFIX, /mpi, /mpi/etc",
    "OPAL_SYSCONFDIR, /conf, /conf",
    "LANG, C, /etc/openmpi"
  })
  void theSitesFileWins(String variable, String value, String folder) {
    simulation
        .environment(Map.of(variable, value))
        .file(folder + "/openmpi-mca-params.conf", "btl_tcp_if_exclude = lo\nbtl = ^ofi, vader\n")
        .file(folder + "/openmpi-mca-params-override.conf", "pml = ucx\n");
    assertThat(seenBy(1))
        .doesNotContainKeys("OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl", "OMPI_MCA_pml");
  }

  @Test
  void aSitesFileThatAgreesWithThemLeavesThem() {
    simulation.file(
        "/etc/openmpi/openmpi-mca-params.conf",
        "mtl = ^ofi\nbtl = ^uct,ofi\npml = ^ucx\nosc = ^ucx\n");
    assertThat(seenBy(1)).containsKeys("OMPI_MCA_pml", "OMPI_MCA_btl", "UCX_MEM_EVENTS");
  }

  @Test
  void anOuterLaunchersVariablesGoAndTheUsersStay() {
    simulation.environment(
        Map.of(
            "PMI_FD",
            "7",
            "PMI_RANK",
            "9",
            "PMIX_SERVER_URI2",
            "x",
            "PMIX_DSTORE_21_BASE_PATH",
            "/x",
            "PMIX_FOO",
            "1",
            "PMI_FOO",
            "2",
            "PMIX_MCA_gds",
            "hash",
            "OMPI_MCA_btl",
            "self"));
    assertThat(seenBy(1))
        .doesNotContainKeys("PMI_FD", "PMIX_SERVER_URI2", "PMIX_DSTORE_21_BASE_PATH")
        .containsEntry("PMIX_FOO", "1")
        .containsEntry("PMI_FOO", "2")
        .containsEntry("PMI_RANK", "0")
        .containsEntry("PMIX_MCA_gds", "hash")
        .containsEntry("OMPI_MCA_btl", "self");
  }

  @Test
  void aSpawnedJobGetsThemAllThoughItsParentPassesSomeOn() {
    Map<String, String> seen = new HashMap<>();
    Info passedOn =
        new Info("env", Value.of("OMPI_MCA_pml=ob1\nOMPI_MCA_btl=^ofi,uct,usnic,openib"));
    simulation.run(
        1,
        process -> {
          SimPmix pmix = new SimPmix(process);
          if (process.job() == 1) {
            pmix.spawn("app", 1, passedOn);
          } else {
            seen.putAll(process.environment());
          }
          return pmix.finish();
        });
    assertThat(seen).containsEntry("OMPI_MCA_pml", "ob1").containsEntry("UCX_MEM_EVENTS", "no");
  }
}
