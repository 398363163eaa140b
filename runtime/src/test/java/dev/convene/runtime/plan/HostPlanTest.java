package dev.convene.runtime.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Reserved;
import dev.convene.runtime.plan.placement.Topology;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The plan of one host, which has four cores of two hardware threads. */
class HostPlanTest {
  private static final Topology TOPOLOGY =
      Topology.of(
          Map.of(Level.CORE, List.of(cpus(0, 1), cpus(2, 3), cpus(4, 5), cpus(6, 7))),
          cpus(0, 1, 2, 3, 4, 5, 6, 7),
          8);

  @Test
  void ranksKeepOffReservedCpusUnlessThereAreNoOthers() throws JobException {
    assertThat(plan(job(2, "core"), 0, cpus(0, 1)).cpus()).containsExactly(cpus(2, 3), cpus(4, 5));
    assertThat(plan(job(1, "core"), 0, TOPOLOGY.all()).cpus()).containsExactly(cpus(0, 1));
  }

  @Test
  void aRankOnOneThreadHoldsItsWholeCore() throws JobException {
    HostPlan plan = plan(job(1, "hwthread"), 0, CpuSet.NONE);
    assertThat(plan.cpusOf(0)).isEqualTo(cpus(0));
    assertThat(plan.cores()).isEqualTo(cpus(0, 1));
    assertThat(plan(job(1, "none"), 0, CpuSet.NONE).cores()).isEqualTo(CpuSet.NONE);
  }

  @Test
  void aHostIsOversubscribedByOtherJobsOrByANarrowBinding() throws JobException {
    HostPlan unbound = plan(job(3, "none"), 0, CpuSet.NONE);
    assertThat(unbound.isOversubscribed(5)).isFalse();
    assertThat(unbound.isOversubscribed(6)).isTrue();
    assertThat(plan(job(3, "core"), 0, cpus(0, 1, 2, 3, 4, 5)).isOversubscribed(0)).isTrue();
  }

  @Test
  void onlyAnotherHostReplacesTheVariablesOfALogin() throws JobException {
    assertThat(environment(0)).containsEntry("DISPLAY", "caller's").containsEntry("A", "1");
    assertThat(environment(1)).containsEntry("DISPLAY", "node's").containsEntry("A", "1");
  }

  @Test
  void onlyGridEnginesTemporaryDirectoryIsTheHostsOwn() throws JobException {
    assertThat(environment(1, Map.of("QUEUE", "a.q", "TMPDIR", "/tmp/7.1.a.q")))
        .containsEntry("TMPDIR", "/tmp/7.1.b.q");
    assertThat(environment(1, Map.of("QUEUE", "a.q", "TMPDIR", "/scratch")))
        .containsEntry("TMPDIR", "/scratch");
  }

  @Test
  void parameterFilesComeFromTheReader() throws JobException {
    assertThat(environment(0))
        .containsEntry("OMPI_MCA_pml", "ob1")
        .doesNotContainKey("OMPI_MCA_btl");
  }

  private static Map<String, String> environment(int node) throws JobException {
    return environment(node, Map.of("DISPLAY", "caller's", "A", "1", "HOME", "/h"));
  }

  private static Map<String, String> environment(int node, Map<String, String> callers)
      throws JobException {
    Environment users = Environment.inheriting(callers);
    JobSpec spec = job(1, "none").eachApp(app -> app.environment(users));
    Map<String, String> files = Map.of("/h/.openmpi/mca-params.conf", "btl = self");
    var host =
        new HostPlan.HostSettings(
            "a",
            false,
            Optional.empty(),
            new Login(
                Map.of("DISPLAY", "node's", "TMPDIR", "/tmp/7.1.b.q"),
                Map.of(),
                Limits.NONE,
                node == 0),
            "1",
            path -> Optional.ofNullable(files.get(path)),
            _ -> List.of());
    var job = new HostPlan.JobSettings("job", false, 0, "/tmp", false, Map.of());
    return plan(spec, node, CpuSet.NONE)
        .variables(host, job)
        .ofApp(spec.apps().getFirst(), text -> {});
  }

  private static JobSpec job(int ranks, String binding) throws JobException {
    return JobSpec.of("app").ranks(ranks).layout(new LayoutBuilder().bindTo(binding).build());
  }

  private static HostPlan plan(JobSpec spec, int node, CpuSet reserved) throws JobException {
    Placement placement =
        HostMapper.map(spec, List.of(new PoolHost(HostEntry.of("a"), node, TOPOLOGY)));
    return HostPlan.of(spec, placement, 0, TOPOLOGY, Reserved.NONE.cpus(reserved));
  }

  private static CpuSet cpus(Integer... numbers) {
    return CpuSet.of(List.of(numbers));
  }
}
