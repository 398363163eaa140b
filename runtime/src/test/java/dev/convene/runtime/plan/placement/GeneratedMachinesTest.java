package dev.convene.runtime.plan.placement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.sim.Seeds;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What holds for the GPUs and cores of ranks on any machine. */
class GeneratedMachinesTest {
  private static final int SEEDS = 3000;

  @Test
  void ranksGetTheirOwnGpusAndTheNearestFreeCores() {
    Seeds.each(
        SEEDS,
        seed -> {
          Random random = new Random(seed);
          Topology machine = machine(random, 1 + random.nextInt(8));
          Reserved reserved = random.nextBoolean() ? Reserved.NONE : otherJobs(random, machine);
          double gpus = List.of(0.25, 1 / 3.0, 0.5, 1.0, 1.0, 2.0, 3.0).get(random.nextInt(7));
          GpuDemand demand = GpuDemand.of(gpus);
          int threads = Math.min(random.nextInt(4), machine.parts(Level.CORE).size());
          JobSpec spec = JobSpec.of("app").gpusPerRank(gpus);
          spec = threads > 0 ? spec.threads(threads) : spec;
          int most =
              new HardwareLimits(spec, List.of(), Map.of(0, reserved)).capacity(host(machine));
          if (most == 0) {
            return;
          }
          HostPlan plan = plan(spec.ranks(1 + random.nextInt(most)), machine, reserved);

          Map<Gpu, Integer> taken = new HashMap<>();
          for (List<Gpu> own : plan.gpus()) {
            assertThat(own).hasSize(demand.count()).doesNotHaveDuplicates();
            own.forEach(gpu -> taken.merge(gpu, demand.share(), Integer::sum));
          }
          taken.forEach(
              (gpu, share) -> assertThat(share).isLessThanOrEqualTo(reserved.freeShare(gpu)));

          BitSet usable = machine.all().bits();
          usable.andNot(reserved.cpus().bits());
          int freeCores = machine.touching(Level.CORE, new CpuSet(usable)).size();
          BitSet unused = (BitSet) usable.clone();
          unused.andNot(CpuSet.union(plan.cpus()).bits());
          assertThat(CpuSet.union(plan.cpus()).intersects(reserved.cpus())).isFalse();
          if (plan.cpus().size() * Math.max(1, threads) <= freeCores) {
            assertDisjoint(plan.cpus());
          }
          for (int rank = 0; rank < plan.cpus().size(); rank++) {
            CpuSet cpus = plan.cpusOf(rank);
            CpuSet near =
                CpuSet.union(plan.gpusOf(rank).stream().map(gpu -> gpu.location().cpus()).toList());
            assertThat(machine.touching(Level.CORE, cpus).size())
                .isBetween(Math.clamp(threads, 1, freeCores), threads == 0 ? freeCores : threads);
            if (!cpus.and(near).equals(cpus)) {
              assertThat(near.and(new CpuSet(unused)))
                  .as("free cores near far rank %d", rank)
                  .isEqualTo(CpuSet.NONE);
            }
          }
        });
  }

  @Test
  void autoSharesOutAllGpusAndCrossesNumaNodesOnlyWithFewRanks() {
    Seeds.each(
        SEEDS,
        seed -> {
          Random random = new Random(seed);
          Topology machine = machine(random, random.nextBoolean() ? 0 : 1 + random.nextInt(8));
          List<Gpu> gpus = machine.hardware().gpus();
          int ranks = 1 + random.nextInt(machine.parts(Level.CORE).size());
          HostPlan plan = plan(JobSpec.of("app").ranks(ranks).mapByAuto(), machine, Reserved.NONE);

          assertThat(plan.cpus()).doesNotContain(CpuSet.NONE);
          assertDisjoint(plan.cpus());
          List<Gpu> given = plan.gpus().stream().flatMap(List::stream).toList();
          assertThat(given)
              .containsAll(gpus)
              .hasSize(gpus.isEmpty() ? 0 : Math.max(ranks, gpus.size()));
          for (int rank = 0; rank < ranks && ranks == gpus.size(); rank++) {
            CpuSet near = plan.gpusOf(rank).getFirst().location().cpus();
            for (int other = 0; other < ranks && !near.intersects(plan.cpusOf(rank)); other++) {
              assertThat(
                      near.intersects(plan.cpusOf(other))
                          && !plan.gpusOf(other)
                              .getFirst()
                              .location()
                              .cpus()
                              .intersects(plan.cpusOf(other)))
                  .as("far rank %d is near the GPU of far rank %d", other, rank)
                  .isFalse();
            }
          }
          Map<CpuSet, List<Integer>> sizesByNode = new HashMap<>();
          for (CpuSet cpus : plan.cpus()) {
            List<CpuSet> nodes = machine.touching(Level.NUMA, cpus);
            boolean nearOneGpu =
                gpus.stream().anyMatch(gpu -> gpu.location().cpus().and(cpus).equals(cpus));
            assertThat(nodes.size() == 1 || ranks < machine.parts(Level.NUMA).size() || nearOneGpu)
                .isTrue();
            sizesByNode
                .computeIfAbsent(nodes.getFirst(), _ -> new ArrayList<>())
                .add(machine.touching(Level.CORE, cpus).size());
          }
          for (List<Integer> sizes : sizesByNode.values()) {
            var spread = sizes.stream().mapToInt(Integer::intValue).summaryStatistics();
            assertThat(spread.getMax() - spread.getMin()).isLessThanOrEqualTo(1);
          }
        });
  }

  private static void assertDisjoint(List<CpuSet> sets) {
    assertThat(sets.stream().flatMap(cpus -> cpus.toList().stream())).doesNotHaveDuplicates();
  }

  private static PoolHost host(Topology machine) {
    return new PoolHost(HostEntry.of("a"), 0, machine);
  }

  /** The plan of a launch, which that of a dry run must equal. */
  private static HostPlan plan(JobSpec spec, Topology machine, Reserved reserved) {
    try {
      Placement placement =
          new HardwareLimits(spec, List.of(host(machine)), Map.of(0, reserved)).map(new int[1]);
      HostPlan plan = HostPlan.of(spec, placement, 0, machine, reserved);
      assertThat(HostPlan.ofAllRanks(spec, placement, machine, Map.of(0, reserved)))
          .isEqualTo(new RankResources(plan.cpus(), plan.gpus()));
      return plan;
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }

  /** Other jobs hold some cores, but not the first, and parts of some GPUs. */
  private static Reserved otherJobs(Random random, Topology machine) {
    Map<Integer, Integer> shares = new HashMap<>();
    machine
        .hardware()
        .gpus()
        .forEach(
            gpu ->
                shares.put(gpu.index(), Math.max(0, random.nextInt(5) - 2) * GpuDemand.WHOLE / 2));
    return new Reserved(
        CpuSet.union(
            machine.parts(Level.CORE).stream()
                .skip(1)
                .filter(_ -> random.nextInt(3) == 0)
                .toList()),
        shares,
        0);
  }

  /** Some of its cores are not allowed, and a GPU is near a NUMA node or a whole package. */
  private static Topology machine(Random random, int gpuCount) {
    int packages = 1 + random.nextInt(3);
    int nodes = packages * (1 + random.nextInt(4));
    int cores = nodes * (1 + random.nextInt(6));
    int threads = 1 + random.nextInt(2);
    Map<Level, List<CpuSet>> parts = new EnumMap<>(Level.class);
    Map.of(Level.PACKAGE, packages, Level.NUMA, nodes, Level.CORE, cores)
        .forEach((level, count) -> parts.put(level, parts(count, cores, threads)));
    List<Gpu> gpus = new ArrayList<>();
    while (gpus.size() < gpuCount) {
      List<CpuSet> places = parts.get(random.nextInt(5) == 0 ? Level.PACKAGE : Level.NUMA);
      var location =
          new Location("", OptionalInt.empty(), places.get(random.nextInt(places.size())));
      gpus.add(Gpu.numbered(Vendor.AMD, gpus.size(), "", location, ""));
    }
    List<CpuSet> allowed = new ArrayList<>(parts.get(Level.CORE));
    CpuSet kept = allowed.get(random.nextInt(cores));
    int dropped = random.nextInt(3);
    allowed.removeIf(core -> !core.equals(kept) && random.nextInt(5) < dropped);
    return Topology.of(parts, CpuSet.union(allowed), Integer.MAX_VALUE)
        .with(new Hardware(gpus, "generated", List.of(), List.of(), 0));
  }

  /** As on x86, a core's second thread is numbered after all first threads. */
  private static List<CpuSet> parts(int count, int cores, int threads) {
    return IntStream.range(0, count)
        .mapToObj(
            part ->
                CpuSet.of(
                    IntStream.range(0, cores * threads)
                        .filter(cpu -> cpu % cores / (cores / count) == part)
                        .boxed()
                        .toList()))
        .toList();
  }
}
