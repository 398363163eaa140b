package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Topology;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;

/**
 * The slots and cores of a pool that jobs hold, and the search for a place beside those jobs.
 *
 * <p>A job is placed by {@link #alone}, {@link #beside} or {@link #anywhere}. It takes its slots
 * with {@link #hold} when it is launched, and gives them back with {@link #release} when its last
 * process has ended. The ledger learns a job's cores from the same {@link HostPlan} that its Node
 * computes.
 *
 * <p>Invariants: no host has a negative number of busy slots, and all slots are free when no job
 * runs. A bound job that {@link #beside} has placed shares no core with another bound job.
 *
 * <p>Caveats: busy slots can exceed a host's slots, since a job may oversubscribe, and a spawned
 * job never waits. A job that is not bound holds no core.
 */
final class SlotLedger {
  /**
   * Where a job is to run.
   *
   * @param reserved by Node, the CPUs that its binding must leave to other jobs
   */
  record Reservation(Placement placement, Map<Integer, CpuSet> reserved) {}

  private final Map<Integer, PoolHost> hosts = new LinkedHashMap<>();
  private final Map<Integer, Integer> busy = new HashMap<>();
  private final Map<Integer, Message.Launch> jobs = new LinkedHashMap<>();

  /** Each job's cores by Node. They are computed only when another bound job needs a place. */
  private final Map<Integer, Map<Integer, CpuSet>> cores = new HashMap<>();

  void add(PoolHost host) {
    hosts.put(host.node(), host);
  }

  void removeIf(IntPredicate lost) {
    hosts.keySet().removeIf(lost::test);
  }

  List<PoolHost> hosts() {
    return List.copyOf(hosts.values());
  }

  int totalSlots() {
    return hosts.values().stream().mapToInt(host -> slots(host, Layout.DEFAULT)).sum();
  }

  PoolStatus.HostStatus status(int node, String name) {
    PoolHost host = hosts.get(node);
    return host == null
        ? new PoolStatus.HostStatus(name, 0, 0, true)
        : new PoolStatus.HostStatus(name, slots(host, Layout.DEFAULT), busy(host), false);
  }

  boolean isIdle() {
    return jobs.isEmpty();
  }

  boolean hasFreeSlot() {
    for (PoolHost host : hosts.values()) {
      if (busy(host) < host.entry().slots().orElse(host.topology().quota())) {
        return true;
      }
    }
    return false;
  }

  void hold(Message.Launch launch) {
    assert keepsOffHeldCores(launch) : "job " + launch.job() + " is bound to another job's cores";
    jobs.put(launch.job(), launch);
    count(launch, 1);
  }

  void release(Message.Launch launch) {
    jobs.remove(launch.job());
    cores.remove(launch.job());
    count(launch, -1);
    assert busy.values().stream().allMatch(slots -> slots >= 0) : "negative busy slots: " + busy;
    assert !isIdle() || busy.values().stream().allMatch(slots -> slots == 0) : "idle, but " + busy;
  }

  /** Where a job would go if it had the pool to itself. */
  Placement alone(JobSpec spec) throws JobException {
    return HostMapper.map(spec, hosts());
  }

  /**
   * Whether a placement keeps within the pool's slots, or with {@code besideOthers} within the free
   * slots.
   */
  boolean isWithinSlots(JobSpec spec, Placement placement, boolean besideOthers) {
    for (int index = 0; index < placement.hostCount(); index++) {
      PoolHost host = hostOf(placement, index);
      if (demand(spec, placement, index) + (besideOthers ? busy(host) : 0)
          > slots(host, spec.layout())) {
        return false;
      }
    }
    return true;
  }

  /** Whether no other job is on the hosts of a placement. */
  boolean isClear(Placement placement) {
    return placement.hosts().stream().allMatch(index -> busy.getOrDefault(index.node(), 0) == 0);
  }

  /**
   * A place on free slots and, if the job is bound, on free cores. The size of each of the job's
   * programs must be settled.
   */
  Optional<Reservation> beside(JobSpec spec) {
    Map<String, PoolHost> free = new LinkedHashMap<>();
    for (PoolHost host : hosts.values()) {
      HostEntry entry = host.entry().slots(free(host, spec));
      free.put(host.name(), new PoolHost(entry, host.node(), host.topology()));
    }
    JobSpec narrowed =
        spec.eachApp(
            app -> app.hosts(app.hosts().stream().map(entry -> within(entry, free)).toList()));
    try {
      Placement placement =
          HostMapper.map(narrowed.layout(spec.layout().strict()), List.copyOf(free.values()));
      return isWithinSlots(spec, placement, true)
          ? withFreeCores(spec, placement)
          : Optional.empty();
    } catch (JobException tooFewAreFree) {
      return Optional.empty();
    }
  }

  /** A place without waiting: on free slots, or else on the least busy ones. */
  Reservation anywhere(JobSpec spec) throws JobException {
    Optional<Reservation> free = beside(spec);
    return free.isPresent()
        ? free.get()
        : new Reservation(
            HostMapper.map(spec, hosts(), hosts.values().stream().mapToInt(this::busy).toArray()),
            Map.of());
  }

  private int busy(PoolHost host) {
    return busy.getOrDefault(host.node(), 0);
  }

  private int free(PoolHost host, JobSpec spec) {
    int slots = Math.max(0, slots(host, spec.layout()) - busy(host)) / fewestCpusPerRank(spec);
    // A job that is bound to a package holds all its cores, whatever its slots.
    boolean coreless = binds(spec) && host.topology().without(heldCores(host.node())).isEmpty();
    return coreless ? 0 : slots;
  }

  private static HostEntry within(HostEntry entry, Map<String, PoolHost> free) {
    PoolHost host = free.get(entry.name());
    return host == null
        ? entry
        : entry.slots(
            Math.min(entry.slots().orElse(Integer.MAX_VALUE), host.entry().slots().orElseThrow()));
  }

  private Optional<Reservation> withFreeCores(JobSpec spec, Placement placement)
      throws JobException {
    Map<Integer, CpuSet> reserved = new HashMap<>();
    for (int index = 0; index < placement.hostCount() && binds(spec); index++) {
      PoolHost host = hostOf(placement, index);
      CpuSet held = heldCores(host.node());
      if (!held.isEmpty()) {
        // Cores that the user has named are numbered in the whole host, so the job cannot move to
        // others.
        CpuSet avoided = namesCpus(spec) ? CpuSet.NONE : held;
        Optional<Topology> rest = host.topology().without(held);
        int left = rest.isEmpty() ? 0 : rest.get().parts(spec.layout().unit()).size();
        if (left < demand(spec, placement, index)
            || coresOf(spec, placement, index, avoided).intersects(held)
            || isNarrowed(spec, placement, index, avoided)) {
          return Optional.empty();
        }
        reserved.put(host.node(), avoided);
      }
    }
    return Optional.of(new Reservation(placement, reserved));
  }

  /** Whether a job's pinning domains would be smaller or overlap beside other jobs. */
  private boolean isNarrowed(JobSpec spec, Placement placement, int index, CpuSet avoided)
      throws JobException {
    return spec.layout().binding() instanceof Binding.Pinned
        && cpuCount(spec, placement, index, avoided)
            < cpuCount(spec, placement, index, CpuSet.NONE);
  }

  private int cpuCount(JobSpec spec, Placement placement, int index, CpuSet avoided)
      throws JobException {
    Topology topology = hostOf(placement, index).topology();
    return CpuSet.union(HostPlan.of(spec, placement, index, topology, avoided).cpus())
        .bits()
        .cardinality();
  }

  /** Whether a job avoids the held cores on each host where {@link #beside} has promised that. */
  private boolean keepsOffHeldCores(Message.Launch job) {
    return job.reserved().keySet().stream()
        .noneMatch(node -> coresOn(job, node).intersects(heldCores(node)));
  }

  private CpuSet heldCores(int node) {
    return CpuSet.union(jobs.values().stream().map(job -> coresOn(job, node)).toList());
  }

  private CpuSet coresOn(Message.Launch job, int node) {
    return cores.computeIfAbsent(job.job(), id -> coresOf(job)).getOrDefault(node, CpuSet.NONE);
  }

  private Map<Integer, CpuSet> coresOf(Message.Launch job) {
    Map<Integer, CpuSet> byNode = new HashMap<>();
    Placement placement = job.placement();
    try {
      for (int index = 0; index < placement.hostCount() && binds(job.spec()); index++) {
        int node = placement.node(index);
        if (hosts.containsKey(node)) {
          byNode.put(node, coresOf(job.spec(), placement, index, job.reservedOn(node)));
        }
      }
    } catch (JobException expected) {
      // The job's Node gets the same error, and fails the job.
    }
    return byNode;
  }

  private CpuSet coresOf(JobSpec spec, Placement placement, int index, CpuSet avoided)
      throws JobException {
    return HostPlan.of(spec, placement, index, hostOf(placement, index).topology(), avoided)
        .cores();
  }

  private void count(Message.Launch launch, int sign) {
    for (int index = 0; index < launch.placement().hostCount(); index++) {
      int slots = demand(launch.spec(), launch.placement(), index);
      busy.merge(launch.placement().node(index), sign * slots, Integer::sum);
    }
  }

  private PoolHost hostOf(Placement placement, int index) {
    return requireNonNull(hosts.get(placement.node(index)));
  }

  private static int slots(PoolHost host, Layout layout) {
    int units = host.topology().parts(layout.unit()).size();
    return host.entry().slots().orElse(Math.min(units, host.topology().quota()));
  }

  private static int demand(JobSpec spec, Placement placement, int index) {
    if (LayoutOptions.of(spec.layout()).programs().isEmpty()) {
      return placement.sizeOn(index) * cpusPerRank(spec.layout());
    }
    int slots = 0;
    for (int rank : placement.ranksOn(index)) {
      slots += cpusPerRank(LayoutOptions.ofProgram(spec.layout(), placement.appOf(rank)));
    }
    return slots;
  }

  private static int cpusPerRank(Layout layout) {
    return Math.max(1, layout.mapping().cpusPerRank());
  }

  private static int fewestCpusPerRank(JobSpec spec) {
    int fewest = Integer.MAX_VALUE;
    for (Layout layout : LayoutOptions.ofPrograms(spec.layout())) {
      fewest = Math.min(fewest, cpusPerRank(layout));
    }
    return fewest;
  }

  private static boolean binds(JobSpec spec) {
    for (Layout layout : LayoutOptions.ofPrograms(spec.layout())) {
      if (layout.binds()) {
        return true;
      }
    }
    return false;
  }

  private static boolean namesCpus(JobSpec spec) {
    return LayoutOptions.ofPrograms(spec.layout()).stream().anyMatch(Layout::namesCpus);
  }
}
