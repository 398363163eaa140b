package dev.convene.benchmarks.placement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.plan.hosts.Hostfile;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.plan.placement.HardwareLimits;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Times the placing of ranks and the reading of a hostfile. The first run of each is shown too,
 * since a launch has only that one.
 */
public final class PlacementBenchmark {
  private static final int CORES = 100;
  private static final int RUNS = 21;
  private static final Topology TOPOLOGY =
      Topology.of(
          Map.of(Level.PACKAGE, List.of(cpus(0, CORES / 2), cpus(CORES / 2, CORES))),
          cpus(0, CORES),
          CORES);

  /** Work that gives a count, by which it is checked. */
  private interface Work {
    int run() throws JobException;
  }

  private PlacementBenchmark() {}

  public static void main(String[] arguments) throws JobException {
    byte[] file =
        IntStream.range(0, 100_000)
            .mapToObj(host -> "node" + host + ".cluster.example slots=64 max-slots=128\n")
            .collect(joining())
            .getBytes(UTF_8);
    time(
        "hostfile of 100,000 lines",
        100_000,
        () ->
            Hosts.merged(Hosts.respelled(Hostfile.read(TextFile.of("hosts", file)), "head"))
                .size());
    for (String mapping : List.of("slot", "node", "package:span", "ppr:50:package")) {
      double large = place(mapping, 1_000_000);
      System.out.printf(
          "  ten times the ranks take %.1f times as long%n", large / place(mapping, 100_000));
    }
    placeWithGpus("one each", JobSpec.of("app").gpusPerRank(1), 8);
    placeWithGpus(
        "two ranks to a GPU, 4 threads", JobSpec.of("app").gpusPerRank(0.5).threads(4), 16);
    placeWithGpus("mapped by auto", JobSpec.of("app").mapByAuto(), 8);
  }

  /** Hosts have eight GPUs, four near each package. */
  private static void placeWithGpus(String how, JobSpec spec, int ranksPerHost)
      throws JobException {
    List<Gpu> gpus = new ArrayList<>();
    while (gpus.size() < 8) {
      CpuSet near = TOPOLOGY.parts(Level.PACKAGE).get(gpus.size() / 4);
      gpus.add(
          Gpu.numbered(
              Vendor.NVIDIA, gpus.size(), "", new Location("", OptionalInt.empty(), near), ""));
    }
    Topology topology = TOPOLOGY.with(new Hardware(gpus, "", List.of(), List.of(), 0));
    int ranks = 1_000_000;
    List<PoolHost> hosts = hosts(ranks / ranksPerHost, topology);
    JobSpec sized = spec.ranks(ranks);
    time(
        "%,d ranks with GPUs on %,d hosts, %s".formatted(ranks, hosts.size(), how),
        ranks,
        () -> {
          Placement placement =
              new HardwareLimits(sized, hosts, Map.of()).map(new int[hosts.size()]);
          return (int)
              HostPlan.ofAllRanks(sized, placement, topology, Map.of()).gpus().stream()
                  .filter(own -> own.size() == 1)
                  .count();
        });
  }

  private static List<PoolHost> hosts(int count, Topology topology) {
    return IntStream.range(0, count)
        .mapToObj(host -> new PoolHost(HostEntry.of("node" + host), host, topology))
        .toList();
  }

  /** Both steps, as a dry run takes them: ranks to hosts, and then CPUs to ranks. */
  private static double place(String mapping, int ranks) throws JobException {
    List<PoolHost> hosts = hosts(ranks / CORES, TOPOLOGY);
    JobSpec spec =
        JobSpec.of("app")
            .ranks(ranks)
            .layout(new LayoutBuilder().mapBy(mapping).bindTo("core").build());
    return time(
        "%,d ranks by %s, bound to cores".formatted(ranks, mapping),
        ranks,
        () ->
            HostPlan.ofAllRanks(spec, HostMapper.map(spec, hosts), TOPOLOGY, Map.of())
                .cpus()
                .size());
  }

  private static double time(String what, int wanted, Work work) throws JobException {
    double[] millis = new double[RUNS];
    for (int run = 0; run < RUNS; run++) {
      System.gc();
      long start = System.nanoTime();
      int count = work.run();
      millis[run] = (System.nanoTime() - start) / 1e6;
      if (count != wanted) {
        throw new AssertionError(what + " gave " + count);
      }
    }
    double first = millis[0];
    Arrays.sort(millis);
    System.out.printf("%-52s first %6.1f ms, median %6.1f ms%n", what, first, millis[RUNS / 2]);
    return millis[RUNS / 2];
  }

  private static CpuSet cpus(int from, int to) {
    return CpuSet.of(IntStream.range(from, to).boxed().toList());
  }
}
