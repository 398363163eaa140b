package dev.convene.runtime.plan;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Limits.Resource;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.CpuBinder;
import dev.convene.runtime.plan.placement.HardwareBinder;
import dev.convene.runtime.plan.placement.RankResources;
import dev.convene.runtime.plan.placement.Reserved;
import dev.convene.runtime.plan.placement.Topology;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.function.Function;

/**
 * What one job's ranks get on one host: their CPUs, GPUs, memory policy, variables and limits.
 *
 * <p>A plan is a pure function of its arguments, and is never sent over a link. Its three users
 * each compute it, and agree because they pass the same arguments:
 *
 * <ol>
 *   <li>The Head's slot ledger asks for {@link #cores} and {@link #gpus}, to keep jobs apart.
 *   <li>The Node asks for {@link #cpusOf} and {@link #variables}, to start the ranks.
 *   <li>A dry run asks for the same, with placeholders for what only a launch decides.
 * </ol>
 *
 * <p>{@link #of} computes only the CPUs and GPUs. Variables cost more and need the user's parameter
 * files, so they are computed on request.
 *
 * <p>Caveat: a dry run assumes that every host is idle and like the caller's.
 *
 * @param host the host's index in the placement, or -1 if the job has no rank on it
 * @param topology the whole host, including the CPUs that are reserved for other jobs
 * @param cpus the CPUs of each rank, by local rank; empty for a rank that is not bound
 * @param gpus the GPUs of each rank, by local rank; no list at all if the job takes no GPUs
 */
public record HostPlan(
    JobSpec spec,
    Placement placement,
    int host,
    Topology topology,
    List<CpuSet> cpus,
    List<List<Gpu>> gpus) {
  /**
   * What the variables need to know of the host.
   *
   * @param fabric whether the host has a fast network or a GPU
   * @param iface the network interface that the user chose
   * @param login what the host's Node was started with
   * @param port the port of the Node's PMIx and PMI server
   * @param files gives the text of a parameter file, or empty if it cannot be read
   * @param runPath gives the directories in which a program looks for its libraries
   */
  public record HostSettings(
      String name,
      boolean fabric,
      Optional<String> iface,
      Login login,
      String port,
      Function<String, Optional<String>> files,
      Function<App, List<String>> runPath) {}

  /**
   * What the variables need to know of one launch of the job.
   *
   * @param name the job's PMIx namespace
   * @param spawned whether a rank of another job has spawned it
   * @param firstNodeRank the node rank of its first rank on the host
   * @param directory its temporary directory on the host
   * @param oversubscribed the answer of {@link #isOversubscribed}
   * @param fromPlugins the variables that the launch plugins set
   */
  public record JobSettings(
      String name,
      boolean spawned,
      int firstNodeRank,
      String directory,
      boolean oversubscribed,
      Map<String, String> fromPlugins) {}

  /**
   * Binds the ranks of a host.
   *
   * @throws JobException if the host lacks the CPUs that the job asks for
   */
  public static HostPlan of(
      JobSpec spec, Placement placement, int host, Topology topology, Reserved reserved)
      throws JobException {
    if (spec.options().isPresent() && HardwareBinder.appliesTo(spec)) {
      RankResources ranks = new HardwareBinder(spec, placement, topology).bind(host, reserved);
      return new HostPlan(spec, placement, host, topology, ranks.cpus(), ranks.gpus());
    }
    Topology free = topology.without(reserved.cpus()).orElse(topology);
    return new HostPlan(
        spec, placement, host, topology, CpuBinder.bind(spec, placement, host, free), List.of());
  }

  /** The plan of a host on which the job has no rank. */
  public static HostPlan withoutRanks(JobSpec spec, Placement placement, Topology topology) {
    return new HostPlan(spec, placement, -1, topology, List.of(), List.of());
  }

  /**
   * The CPUs and GPUs of every rank of a job, if all its hosts have this topology and are idle. The
   * result is that of {@link #of} for each host, but hosts with the same load are bound only once.
   */
  public static RankResources ofAllRanks(
      JobSpec spec, Placement placement, Topology topology, Map<Integer, Reserved> reservedByNode)
      throws JobException {
    return HardwareBinder.appliesTo(spec)
        ? new HardwareBinder(spec, placement, topology).bindAll(reservedByNode)
        : new RankResources(
            CpuBinder.bindAll(spec, placement, topology),
            Collections.nCopies(placement.size(), List.of()));
  }

  /** The host's GPUs, network cards and memory, if a job of its pool has needed them. */
  public Hardware hardware() {
    return topology.hardware();
  }

  public boolean isHere(int rank) {
    return placement.hostOf(rank) == host;
  }

  public int[] localRanks() {
    return host < 0 ? new int[0] : placement.ranksOn(host);
  }

  /** A rank's CPUs; empty if it is not bound, or is on another host. */
  public CpuSet cpusOf(int rank) {
    return isHere(rank) ? cpus.get(placement.localRankOf(rank)) : CpuSet.NONE;
  }

  /** A rank's GPUs; none if it has none, or is on another host. */
  public List<Gpu> gpusOf(int rank) {
    return isHere(rank) && !gpus.isEmpty() ? gpus.get(placement.localRankOf(rank)) : List.of();
  }

  /** The NUMA nodes from which a rank gets its memory, if the job has a policy. */
  public Optional<MemoryBinding> memoryOf(int rank) {
    return spec.options().isEmpty()
        ? Optional.empty()
        : MemoryBinding.of(
            JobOptions.of(spec).memoryPolicy(), hardware().numaNodes(), cpusOf(rank));
  }

  /** All hardware threads of the cores that any rank is bound to. */
  public CpuSet cores() {
    return CpuSet.union(topology.touching(Level.CORE, CpuSet.union(cpus)));
  }

  /**
   * Whether ranks must share CPUs, and so should not spin while they wait.
   *
   * @param otherRanks how many ranks of other jobs run on the host
   */
  public boolean isOversubscribed(int otherRanks) {
    return cpus.size() + otherRanks > topology.quota()
        || (!cpus.contains(CpuSet.NONE) && cpus.size() > CpuSet.union(cpus).toList().size());
  }

  public RankVariables variables(HostSettings host, JobSettings job) {
    return new RankVariables(this, host, job);
  }

  /**
   * The resource limits of the ranks. Only a few of the caller's go to other hosts: the rest are a
   * login node's, and too low for a compute node. So may its limit on open files be, which is used
   * only if it is the higher one.
   */
  public Limits limits(Login login) {
    if (login.onCallersHost()) {
      return spec.limits();
    }
    Map<Resource, Long> soft = new HashMap<>(spec.limits().soft());
    soft.keySet().retainAll(List.of(Resource.STACK, Resource.CORE, Resource.FILES));
    long hosts = login.limits().soft().getOrDefault(Resource.FILES, 0L);
    soft.computeIfPresent(Resource.FILES, (_, callers) -> Math.max(callers, hosts));
    return new Limits(soft, spec.limits().umask());
  }

  /** Whether the ranks are children of the Head's own process. */
  public boolean isOnRoot() {
    return placement.node(host) == Tree.ROOT;
  }

  /**
   * Says what of the job's pinning this host cannot follow, or what is amiss with its binding.
   *
   * @param reserved the CPUs that were left to other jobs
   */
  public Optional<String> bindingWarning(CpuSet reserved) throws JobException {
    if (host < 0) {
      return Optional.empty();
    }
    Optional<String> warning = CpuBinder.warning(spec, placement, host, topology);
    return warning.isPresent()
        ? warning
        : BindingWarning.of(this, topology.without(reserved).orElse(topology));
  }

  /** The universe size that PMI tells, if it tells one. */
  public OptionalInt pmiUniverse() {
    return LayoutOptions.of(spec.layout()).hidesUniverse()
        ? OptionalInt.empty()
        : OptionalInt.of(placement.universe());
  }

  /** The text of {@code --report-bindings}: a line for each rank. */
  public String describeBindings() {
    StringJoiner lines = new StringJoiner("\n");
    for (int rank : localRanks()) {
      lines.add(
          "rank "
              + rank
              + " on "
              + placement.hostName(host)
              + describe(cpusOf(rank))
              + describe(gpusOf(rank)));
    }
    return lines.toString();
  }

  private static String describe(List<Gpu> own) {
    StringJoiner indices =
        new StringJoiner(",", own.size() == 1 ? ", with GPU " : ", with GPUs ", "");
    own.forEach(gpu -> indices.add(String.valueOf(gpu.index())));
    return indices.setEmptyValue("").toString();
  }

  private String describe(CpuSet bound) {
    String packages = topology.indices(Level.PACKAGE, bound);
    String cores = topology.indices(Level.CORE, bound);
    return bound.isEmpty()
        ? " is not bound"
        : " is bound to CPUs " + bound + " (package " + packages + ", core " + cores + ")";
  }
}
