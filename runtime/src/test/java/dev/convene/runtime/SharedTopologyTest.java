package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import org.junit.jupiter.api.Test;

/** How the host's hwloc topology reaches PMIx and PMI clients. */
class SharedTopologyTest {
  private static final String KEY = "pmix.hwlocxml2";
  private static final String XML = "<topology/>";

  private final Simulation simulation = new Simulation();

  @Test
  void aPmixClientGetsTheXmlWithItsJobsDescription() {
    simulation
        .file("hwloc.xml", XML)
        .succeeds(
            3,
            (process, pmix) ->
                assertThat(describe(pmix).jobKeys().get(KEY).asString()).isEqualTo(XML));
  }

  @Test
  void pmiClientsShareOneFile() {
    var result =
        simulation
            .file("hwloc.xml", XML)
            .run(
                3,
                process -> {
                  SimPmi pmi = new SimPmi(process);
                  assertThat(pmi.get("PMI_hwloc_xmlfile")).endsWith(".xml");
                  return pmi.finish();
                });

    assertThat(result.status()).isZero();
    assertThat(simulation.files().keySet())
        .filteredOn(path -> path.contains("/hwloc."))
        .singleElement()
        .satisfies(path -> assertThat(simulation.files().get(path)).isEqualTo(XML));
  }

  @Test
  void ranksGoOnWithoutItIfTheDiscoveryHangs() {
    simulation
        .file("hwloc.xml", "hang")
        .succeeds(
            3, (process, pmix) -> assertThat(describe(pmix).jobKeys()).doesNotContainKey(KEY));

    assertThat(simulation.notices()).isEmpty();
  }

  private static JobInfo describe(SimPmix pmix) {
    return JobInfo.read(pmix.await(pmix.send(new PmixRequest.Describe())));
  }
}
