package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import dev.convene.runtime.sim.Stalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** How a pool's jobs share GPUs and memory. Each host has four cores, two GPUs and 8 GiB. */
class GpuPoolTest {
  private static final Duration SOON = Duration.ofSeconds(1);

  private Simulation simulation = new Simulation();
  private final Map<Integer, Long> startedAt = new TreeMap<>();
  private final Map<String, String> gpusOf = new TreeMap<>();
  private final List<SimProcess> running = new ArrayList<>();

  /** A job whose ranks know what they have asked for: a part of a GPU, or whole ones, and GiB. */
  private static JobSpec job(int ranks, double gpus, int gibibytes) {
    JobSpec spec =
        JobSpec.of("app")
            .ranks(ranks)
            .eachApp(app -> app.environment(Environment.inheriting(Map.of())))
            .variable("SHARE", String.valueOf(Math.min(1, gpus)))
            .variable("GIB", String.valueOf(gibibytes));
    spec = gibibytes > 0 ? spec.memoryPerRank((long) gibibytes << 30) : spec;
    return gpus > 0 ? spec.gpusPerRank(gpus) : spec;
  }

  /** Runs for 10 s, and checks that it and its neighbours keep within the host. */
  private int rank(SimProcess process) {
    startedAt.putIfAbsent(process.job(), process.now().toSeconds());
    gpusOf.put(process.job() + "." + process.rank(), process.hostName() + gpus(process));
    running.add(process);
    List<SimProcess> here =
        running.stream().filter(other -> other.hostName().equals(process.hostName())).toList();
    Map<String, Double> load = new HashMap<>();
    for (SimProcess other : here) {
      gpus(other).forEach(gpu -> load.merge(gpu, number(other, "SHARE"), Double::sum));
      assertThat(other.job() != process.job() && other.cpus().intersects(process.cpus()))
          .as("shared cores")
          .isFalse();
    }
    assertThat(load.values()).allMatch(share -> share < 1.001);
    assertThat(here.stream().mapToDouble(other -> number(other, "GIB")).sum())
        .isLessThanOrEqualTo(8);
    assertThat(here.stream().map(other -> other.environment().get("CONVENE_SLOT")))
        .doesNotHaveDuplicates()
        .isSubsetOf("0", "1", "2", "3");
    try {
      process.sleep(Duration.ofSeconds(10));
    } finally {
      running.remove(process);
    }
    return 0;
  }

  private static List<String> gpus(SimProcess process) {
    String list = process.environment().get("CUDA_VISIBLE_DEVICES");
    return list == null ? List.of() : List.of(list.split(",", -1));
  }

  private static double number(SimProcess process, String name) {
    return Double.parseDouble(process.environment().getOrDefault(name, "0"));
  }

  private JobResult run(JobSpec first) {
    return simulation
        .spec(_ -> first)
        .run(first.apps().getFirst().ranks().orElseThrow(), this::rank);
  }

  @Test
  void jobsWaitForGpusWhileOthersUseTheFreeSlots() {
    simulation.also(SOON, job(1, 1, 0)).also(SOON, job(1, 1, 0)).also(SOON, job(2, 0, 0));
    run(job(1, 1, 0));
    assertThat(startedAt).isEqualTo(Map.of(1, 0L, 2, 1L, 3, 10L, 4, 1L));
    assertThat(gpusOf)
        .containsAllEntriesOf(Map.of("1.0", "a[0]", "2.0", "a[1]", "3.0", "a[0]", "4.0", "a[]"));
  }

  @Test
  void onlyJobsThatAskForAPartShareAGpu() {
    simulation.also(SOON, job(1, 0.5, 0)).also(SOON, job(1, 1, 0)).also(SOON, job(1, 0.5, 0));
    run(job(1, 0.5, 0));
    assertThat(gpusOf)
        .isEqualTo(Map.of("1.0", "a[0]", "2.0", "a[0]", "3.0", "a[1]", "4.0", "a[0]"));
    assertThat(startedAt).isEqualTo(Map.of(1, 0L, 2, 1L, 3, 1L, 4, 10L));
  }

  @Test
  void jobsWaitForMemoryAndOneThatCanNeverFitIsRefused() {
    simulation.also(SOON, job(1, 0, 9)).also(SOON, job(1, 0, 3)).also(SOON, job(1, 0, 2));
    run(job(2, 0, 3));
    assertThat(startedAt).isEqualTo(Map.of(1, 0L, 3, 10L, 4, 1L));
    assertThat(simulation.otherResults().getFirst().failure().orElseThrow().message())
        .isEqualTo("1 rank needs 9 GiB of memory, but a has 8 GiB for it");
  }

  @Test
  void aJobKeepsToItsCallersGpus() {
    JobSpec second =
        job(1, 1, 0)
            .eachApp(
                app ->
                    app.environment(Environment.inheriting(Map.of("CUDA_VISIBLE_DEVICES", "0"))));
    simulation.also(SOON, second);
    run(job(1, 1, 0));
    assertThat(gpusOf).containsEntry("2.0", "a[0]");
    assertThat(startedAt).containsEntry(2, 10L);
  }

  @Test
  void aJobMappedByAutoWaitsForItsHostAndThenHoldsAllItsGpus() {
    simulation.also(SOON, job(1, 0, 0).mapByAuto()).also(Duration.ofSeconds(12), job(1, 0.5, 0));
    run(job(1, 0, 0));
    assertThat(startedAt).isEqualTo(Map.of(1, 0L, 2, 10L, 3, 20L));
    assertThat(gpusOf).containsEntry("2.0", "a[0, 1]");
  }

  @Test
  void ranksGoToTheHostsThatHaveGpus() {
    simulation.hosts(4, 2).file("a:gpus", "0").file("d:gpus", "1");
    assertThat(run(job(5, 1, 0)).failure()).isEmpty();
    assertThat(gpusOf.values()).containsExactly("b[0]", "b[1]", "c[0]", "c[1]", "d[0]");
  }

  @Test
  void aDriverThatHangsIsNamedAndHoldsUpOnlyTheJobsThatNeedIt() {
    simulation
        .hosts(2, 2)
        .stallFile(1, "/sys/bus/pci", Duration.ofSeconds(100))
        .also(SOON, job(1, 0, 0));
    run(job(1, 1, 0));
    assertThat(startedAt).isEqualTo(Map.of(1, 100L, 2, 1L));
    assertThat(simulation.notices())
        .anyMatch(text -> text.startsWith("the search for GPUs on b has not ended after 30 s"));
  }

  @Test
  void aHostThatIsLostDuringTheSearchIsNotWaitedFor() {
    simulation
        .hosts(2, 2)
        .stallFile(1, "/sys/bus/pci", Duration.ofSeconds(1000))
        .loseHost(1, SOON)
        .also(SOON, job(3, 1, 0));
    assertThat(run(job(2, 1, 0)).failure()).isEmpty();
    assertThat(startedAt.get(1)).isLessThan(100);
    assertThat(simulation.otherResults().getFirst().failure().orElseThrow().message())
        .startsWith("3 ranks need 3 GPUs, but a has 2");
  }

  @Test
  void theGpusOfAHostThatJoinsAfterTheSearchAreFound() {
    simulation
        .atHead(SOON, head -> head.members().add(List.of(HostEntry.of("b")), Map.of(), _ -> {}))
        .also(Duration.ofSeconds(5), job(2, 1, 0));
    assertThat(run(job(2, 1, 0)).failure()).isEmpty();
    assertThat(gpusOf).containsAllEntriesOf(Map.of("2.0", "b[0]", "2.1", "b[1]"));
  }

  @Test
  void aJobThatAsksForNoneStartsNoSearch() {
    simulation.stallFile(0, "/sys/bus/pci", Stalls.FOR_EVER);
    assertThat(run(job(2, 0, 0).threads(2)).failure()).isEmpty();
    assertThat(simulation.notices()).isEmpty();
  }

  @Test
  void aSpawnedJobTakesAFreeGpuOrElseItsFamilysButNeverAnotherJobs() {
    simulation
        .file("a:gpus", "3")
        .spec(_ -> job(1, 1, 0).variable("PARENT", ""))
        .also(SOON, job(1, 1, 0))
        .run(
            1,
            process -> {
              gpusOf.put(String.valueOf(process.job()), String.join(",", gpus(process)));
              SimPmix pmix = new SimPmix(process);
              if (process.job() == 1) {
                process.sleep(Duration.ofSeconds(2));
                pmix.spawn("app", 1);
                pmix.spawn("app", 2);
              }
              process.sleep(Duration.ofSeconds(10));
              return pmix.finish();
            });
    assertThat(gpusOf).containsAllEntriesOf(Map.of("1", "0", "2", "1", "3", "2"));
    assertThat(
            simulation.processes().stream()
                .filter(process -> process.job() == 4)
                .map(GpuPoolTest::gpus))
        .containsExactlyInAnyOrder(List.of("0"), List.of("2"));
  }

  @Test
  void randomJobsNeverShareAGpuACoreOrASlotNumber() {
    Seeds.each(
        60,
        seed -> {
          Random random = new Random(seed);
          int hosts = 1 + random.nextInt(3);
          simulation = new Simulation(seed).hosts(hosts, 2);
          startedAt.clear();
          for (int count = 0; count < 20; count++) {
            double gpus = List.of(0.0, 0.25, 1 / 3.0, 0.5, 1.0, 2.0).get(random.nextInt(6));
            int ranks = 1 + random.nextInt(hosts * (gpus > 1 ? 1 : 2));
            JobSpec spec = job(ranks, gpus, random.nextInt(5));
            simulation.also(
                Duration.ofMillis(random.nextInt(30_000)),
                random.nextInt(3) == 0 ? spec.threads(1 + random.nextInt(2)) : spec);
          }
          run(job(1, 1, 0));
          assertThat(simulation.otherResults()).allMatch(result -> result.failure().isEmpty());
          assertThat(startedAt).hasSize(21);
        });
  }
}
