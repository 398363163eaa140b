package dev.convene.runtime.main;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A dry run shows what a simulated launch of the same job gives its ranks. */
class DryRunTest {
  private static final Host HOST =
      new Host("a", Topology.of(Map.of(), CpuSet.of(List.of(0, 1, 2, 3)), 4), false);

  /** The job has two programs, each with this many ranks. */
  @ParameterizedTest
  @CsvSource({"1, slot, 2", "1, slot, 3", "1, core, 2", "2, core, 3", "3, node:PE=2, 3"})
  void itEqualsTheLaunch(int hosts, String mapping, int ranks) throws JobException {
    App app = App.of("app").ranks(ranks).environment(Environment.inheriting(Map.of()));
    JobSpec spec =
        JobSpec.of("app")
            .apps(List.of(app, app))
            .layout(new LayoutBuilder().mapBy(mapping).build());
    Map<Integer, SimProcess> launched = new TreeMap<>();
    new Simulation()
        .hosts(hosts, 2)
        .spec(old -> spec)
        .run(
            ranks,
            process -> {
              launched.put(process.rank(), process);
              return 0;
            });
    List<HostEntry> entries =
        IntStream.range(0, hosts).mapToObj(Simulation::hostName).map(HostEntry::of).toList();

    DryRun dryRun =
        DryRun.of(
            spec,
            new Cluster(entries, Access.DEFAULT),
            HOST,
            path -> Optional.empty(),
            _ -> List.of(),
            () -> 1);

    assertThat(dryRun.cpus())
        .hasSize(2 * ranks)
        .isEqualTo(launched.values().stream().map(SimProcess::cpus).toList());
    for (int index = 0; index < 2; index++) {
      Map<String, String> given = launched.get(index * ranks).environment();
      Map<String, String> shown = new TreeMap<>(dryRun.variables().get(index));
      // A placeholder stands for whatever the launch has decided.
      shown.replaceAll((name, value) -> value.contains("<") ? given.get(name) : value);
      assertThat(shown).isEqualTo(given);
    }
  }
}
