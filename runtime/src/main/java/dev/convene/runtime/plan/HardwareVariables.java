package dev.convene.runtime.plan;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The variables that show a rank its GPUs, and tell OpenMP of its cores. */
final class HardwareVariables {
  private static final String THREADS = "OMP_NUM_THREADS";

  /** If the user has set one of these, the user places the threads. */
  private static final List<String> AFFINITIES = List.of("GOMP_CPU_AFFINITY", "KMP_AFFINITY");

  private final HostPlan plan;
  private final JobOptions options;
  private final List<Gpu> hostGpus;

  /** The job's GPUs on the host, in the order of the first local ranks that have them. */
  private final List<Gpu> jobGpus;

  private final Map<CpuSet, Integer> ranksOnCpus = new HashMap<>();
  private final Map<Integer, Map<Integer, String>> idsByApp = new HashMap<>();
  private final boolean ranksHaveOwnCpus;

  HardwareVariables(HostPlan plan) {
    this.plan = plan;
    options = JobOptions.of(plan.spec());
    hostGpus = plan.hardware().gpus();
    jobGpus = plan.gpus().stream().flatMap(List::stream).distinct().toList();
    plan.cpus().forEach(cpus -> ranksOnCpus.merge(cpus, 1, Integer::sum));
    BitSet used = CpuSet.union(plan.cpus()).bits();
    ranksHaveOwnCpus =
        !plan.cpus().contains(CpuSet.NONE)
            && used.cardinality()
                == plan.cpus().stream().mapToInt(cpus -> cpus.bits().cardinality()).sum();
  }

  /**
   * Changes the variables that a program's ranks share. It removes those that {@link #addOwn} sets.
   */
  void adjustShared(App app, Map<String, String> all) {
    if (setsGpus()) {
      // HIP would apply a second variable to what the first has left.
      all.keySet().removeAll(VisibleGpus.LISTS);
      all.remove("CONVENE_GPUS");
      if (vendor() == Vendor.NVIDIA) {
        // By default CUDA counts the fastest GPU first.
        all.put("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
      }
    }
    if (setsThreads(app)) {
      all.remove(THREADS);
    }
    // Ranks with the same CPUs would all put their first thread on the same core.
    if (options.threads() && ranksHaveOwnCpus && !isSet(app, AFFINITIES)) {
      setUnlessSet(app, all, "OMP_PROC_BIND", "close");
      setUnlessSet(app, all, "OMP_PLACES", plan.spec().layout().hwthreads() ? "threads" : "cores");
    }
  }

  void addOwn(App app, int rank, Map<String, String> own) {
    if (setsGpus()) {
      List<Gpu> gpus = plan.gpusOf(rank);
      boolean seesAll = options.seesJobGpus().orElse(plan.spec().has(Feature.TORCH_ENV));
      List<Gpu> visible = seesAll ? jobGpus : gpus;
      Map<Integer, String> ids =
          idsByApp.computeIfAbsent(plan.placement().appOf(rank), _ -> ids(app));
      // To Level Zero, an empty list means all GPUs. No runtime has a GPU of this number.
      own.put(
          vendor().variable(),
          visible.isEmpty()
              ? "-1"
              : joined(visible, gpu -> ids.getOrDefault(gpu.index(), gpu.id())));
      own.put("CONVENE_GPUS", joined(gpus, gpu -> String.valueOf(visible.indexOf(gpu))));
    }
    if (setsThreads(app)) {
      own.put(THREADS, String.valueOf(threads(rank)));
    }
  }

  /** The GPUs' ids by their indices. An Intel GPU's id depends on the program's variables. */
  private Map<Integer, String> ids(App app) {
    return VisibleGpus.within(plan.hardware(), GpuScope.numbering(app)).gpus().stream()
        .collect(Collectors.toMap(Gpu::index, Gpu::id, (_, later) -> later));
  }

  private int threads(int rank) {
    Layout layout = LayoutOptions.ofProgram(plan.spec().layout(), plan.placement().appOf(rank));
    int asked = layout.mapping().cpusPerRank();
    if (asked > 0) {
      return asked;
    }
    CpuSet cpus = plan.cpusOf(rank);
    int cores =
        plan.topology()
            .touching(layout.unit(), cpus.isEmpty() ? plan.topology().all() : cpus)
            .size();
    // A binding such as --bind-to numa gives several ranks the same cores.
    return Math.max(1, cores / ranksOnCpus.getOrDefault(cpus, 1));
  }

  private boolean setsGpus() {
    return !hostGpus.isEmpty() && (options.gpus().isPresent() || options.auto());
  }

  private boolean setsThreads(App app) {
    return options.threads() && !isSet(app, List.of(THREADS));
  }

  private Vendor vendor() {
    return hostGpus.getFirst().vendor();
  }

  private static void setUnlessSet(App app, Map<String, String> all, String name, String value) {
    if (!isSet(app, List.of(name))) {
      all.put(name, value);
    }
  }

  private static boolean isSet(App app, List<String> names) {
    return names.stream()
        .anyMatch(
            name ->
                app.environment().chosen().containsKey(name)
                    || app.environment().inherited().containsKey(name));
  }

  private static String joined(List<Gpu> gpus, Function<Gpu, String> word) {
    return gpus.stream().map(word).collect(Collectors.joining(","));
  }
}
