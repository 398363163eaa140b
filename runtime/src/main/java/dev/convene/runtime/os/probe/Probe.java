package dev.convene.runtime.os.probe;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.RankGpu;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hardware.Gpu;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.function.UnaryOperator;

/** Adds process states, statistics and stacks from this machine to a host's ranks. */
public final class Probe {
  /** How many stacks are taken at once: enough to get a share of the CPUs from ranks that spin. */
  private static final int AT_ONCE = 16;

  /** Well within the time that the Head waits for a host's samples. */
  private static final Duration GPU_TOOL_LIMIT = Duration.ofSeconds(5);

  private final GpuLoads gpuLoads =
      new GpuLoads(new VendorTools(GPU_TOOL_LIMIT), Path.of("/sys/bus/pci/devices"));
  private final ThreadFactory threads;
  private final ObjIntConsumer<Signal> kill;

  /**
   * The stacks that are being taken, by pid, which all who ask share. A process can have only one
   * tracer, and a JVM that got a second SIGQUIT would print its threads.
   */
  private final Map<Integer, CompletableFuture<RankStacks.Stack>> underway =
      new ConcurrentHashMap<>();

  /** {@code kill} sends a signal to a process. */
  public Probe(ThreadFactory threads, ObjIntConsumer<Signal> kill) {
    this.threads = threads;
    this.kill = kill;
  }

  /** Returns at once, and calls {@code done} on another thread. */
  public void inspect(
      List<Inspection.Rank> ranks, InspectRequest inspectRequest, Consumer<Inspection> done) {
    threads.newThread(() -> done.accept(collect(ranks, inspectRequest))).start();
  }

  private Inspection collect(List<Inspection.Rank> given, InspectRequest inspectRequest) {
    try {
      boolean sampling = inspectRequest instanceof InspectRequest.Samples;
      List<Inspection.Rank> ranks =
          given.stream().map(rank -> rank.isAlive() ? observed(rank, sampling) : rank).toList();
      List<String> problems = new ArrayList<>();
      if (sampling) {
        ranks = withGpuLoads(ranks, given, problems);
      }
      return new Inspection(
          inspectRequest instanceof InspectRequest.Stacks stacks
              ? withStacks(ranks, given, stacks)
              : ranks,
          sampling ? Map.of(ranks.getFirst().host(), ProcSamples.host()) : Map.of(),
          problems);
    } catch (RuntimeException e) {
      return new Inspection(given, Map.of(), List.of("cannot read /proc: " + e));
    }
  }

  private static Inspection.Rank observed(Inspection.Rank rank, boolean sampling) {
    int pid = ProcFiles.program(rank.pid());
    Optional<ProcStat> stat = ProcStat.of(pid);
    return rank.with(
            pid,
            stat.filter(ProcStat::isStopped).isPresent() ? Inspection.State.STOPPED : rank.state())
        .sampled(
            stat.filter(_ -> sampling)
                .map(now -> ProcSamples.of(rank.host(), rank.rank(), pid, now)));
  }

  /** {@code started} has the pids of the ranks' own processes, which outlast their children. */
  private List<Inspection.Rank> withGpuLoads(
      List<Inspection.Rank> ranks, List<Inspection.Rank> started, List<String> problems) {
    List<Inspection.Rank> users =
        started.stream().filter(rank -> rank.isAlive() && !rank.gpus().isEmpty()).toList();
    if (users.isEmpty()) {
      return ranks;
    }
    List<Gpu> gpus =
        users.stream().flatMap(rank -> rank.gpus().stream()).map(RankGpu::gpu).distinct().toList();
    try {
      Map<Gpu, RankGpu.Load> loads = gpuLoads.of(gpus, toolEnvironment(users.getFirst().pid()));
      UnaryOperator<RankGpu> loaded =
          own -> new RankGpu(own.gpu(), loads.getOrDefault(own.gpu(), own.load()));
      return ranks.stream()
          .map(rank -> rank.withGpus(rank.gpus().stream().map(loaded).toList()))
          .toList();
    } catch (IOException e) {
      problems.add(
          "the use of the GPUs of " + users.getFirst().host() + " is unknown: " + e.getMessage());
      return ranks;
    }
  }

  /**
   * The search paths of a rank, since a site's module often provides a vendor's tool. The rank's
   * other variables would hide GPUs from the tool.
   */
  private static Map<String, String> toolEnvironment(int pid) {
    Map<String, String> paths = new HashMap<>(Map.of("PATH", "/usr/bin"));
    String path = ProcFiles.variable(pid, "PATH");
    String libraries = ProcFiles.variable(pid, "LD_LIBRARY_PATH");
    if (!path.isEmpty()) {
      paths.put("PATH", path + ":/usr/bin");
    }
    if (!libraries.isEmpty()) {
      paths.put("LD_LIBRARY_PATH", libraries);
    }
    return paths;
  }

  /** {@code started} has the same ranks, with the pids of their own processes. */
  private List<Inspection.Rank> withStacks(
      List<Inspection.Rank> ranks, List<Inspection.Rank> started, InspectRequest.Stacks request) {
    RankStacks stacks = new RankStacks(System.nanoTime() + request.limit().toNanos(), kill);
    boolean whole = request.detail() == InspectRequest.Detail.WHOLE;
    try (ExecutorService pool = Executors.newFixedThreadPool(AT_ONCE, threads)) {
      List<CompletableFuture<Inspection.Rank>> placed = new ArrayList<>();
      for (Inspection.Rank rank : ranks) {
        boolean forked = rank.pid() != started.get(placed.size()).pid();
        placed.add(
            isWanted(rank, request.detail())
                ? underway
                    .computeIfAbsent(
                        rank.pid(),
                        pid -> CompletableFuture.supplyAsync(() -> stacks.of(pid, forked), pool))
                    .whenComplete((_, _) -> underway.remove(rank.pid()))
                    .thenApply(stack -> rank.at(stack.place(), whole ? stack.frames() : List.of()))
                : CompletableFuture.completedFuture(rank));
      }
      return placed.stream().map(CompletableFuture::join).toList();
    }
  }

  private static boolean isWanted(Inspection.Rank rank, InspectRequest.Detail detail) {
    return rank.isAlive()
        && (detail != InspectRequest.Detail.MPI_PLACE
            || (ProcFiles.hasMapped(rank.pid(), "/libmpi") && !RankStacks.isJvm(rank.pid())));
  }
}
