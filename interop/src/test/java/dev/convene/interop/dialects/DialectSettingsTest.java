package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An exact dialect reads the files and variables that its launcher reads, and no others. */
@Sandboxed
class DialectSettingsTest {
  @ParameterizedTest
  @CsvSource({
    "openmpi4, ~/.openmpi/mca-params.conf, rmaps_base_oversubscribe = 1 # for CI",
    "openmpi4, mpi/etc/openmpi-mca-params.conf, rmaps_base_oversubscribe=true",
    "openmpi5, ~/.prte/mca-params.conf, 'rmaps_default_mapping_policy = \":oversubscribe\"'"
  })
  void aParameterFileAllowsMoreRanksThanSlots(
      String dialect, String file, String setting, Sandbox sandbox) {
    String run =
        "PATH=$PWD/mpi/bin:$PATH convene --dialect %s -H localhost:1 -n 2 printenv CONVENE_SIZE"
            .formatted(dialect);
    sandbox.write("mpi/bin/ompi_info", "");
    sandbox.shell(run).run().expect(125);
    String write =
        "mkdir -p $(dirname %s); printf '# Site\\r\\n%%s\\r\\n' \"$1\" >%s; ".formatted(file, file);
    Outcome job = sandbox.shell(write + run).with(setting).run().expect(0);
    assertThat(job.lines()).containsExactly("2", "2");
  }

  @ParameterizedTest
  @CsvSource({
    "openmpi4, I_MPI_PERHOST, 1",
    "openmpi4, PRTE_MCA_rmaps_default_mapping_policy, node",
    "openmpi5, OMPI_MCA_rmaps_base_mapping_policy, node",
    "mpich, OMPI_MCA_rmaps_base_mapping_policy, node"
  })
  void anotherLaunchersVariableOnlyEarnsAWarning(
      String dialect, String name, String value, Sandbox sandbox) {
    var plan = sandbox.convene("--dry-run --dialect " + dialect + " -H a:2,b:2 -n 4 true");
    Outcome job = plan.env(name, value).run().expect(0);
    assertThat(job.stdout()).isEqualTo(plan.run().expect(0).stdout());
    assertThat(job.notices()).singleElement().asString().contains(name + " is ignored");
  }

  @Test
  void aStatusThatMpirunWouldHideEarnsAWarning(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("--dialect openmpi4 --mca orte_abort_on_non_zero_status 0 -n 1 false")
            .run();
    assertThat(job.expect(1).stderr()).contains("the exit status 0 of --mca");
  }

  @Test
  void settingsThatTheJobDoesNotNeedDoNotStopIt(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-H localhost -am ft-enable-cr -n 1 printenv CONVENE_SIZE")
            .env("OMPI_MCA_orte_default_hostfile", "absent")
            .run()
            .expect(0);
    assertThat(job.lines()).containsExactly("1");
    assertThat(job.stderr()).contains("-am ft-enable-cr is ignored", "default_hostfile is ignored");
    sandbox.convene("ps").env("CONVENE_DIALECT", "bogus").run().expect(0);
  }
}
