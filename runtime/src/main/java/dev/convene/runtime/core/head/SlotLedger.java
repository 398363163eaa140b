package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.placement.HardwareLimits;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Reserved;
import dev.convene.runtime.plan.placement.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The slots and cores of a pool that jobs hold, and the search for a place beside those jobs.
 *
 * <p>A job is placed by {@link #alone}, {@link #beside} or {@link #anywhere}. It takes its slots
 * with {@link #hold} when it is launched, and gives them back with {@link #release} when its last
 * process has ended. The ledger learns a job's cores from the same {@link HostPlan} that its Node
 * computes. It leaves GPUs and memory to a {@link HardwareLedger}.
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
   * @param reserved by Node, what it must leave to other jobs
   */
  record Reservation(Placement placement, Map<Integer, Reserved> reserved) {}

  private final SequencedMap<Integer, PoolHost> hosts = new LinkedHashMap<>();
  private final Map<Integer, Integer> busy = new HashMap<>();
  private final Map<Integer, Message.Launch> jobs = new LinkedHashMap<>();

  /** Each job's cores by Node. They are computed only when another bound job needs a place. */
  private final Map<Integer, Map<Integer, CpuSet>> cores = new HashMap<>();

  /** The Nodes that must become idle, so that they count as full. */
  private Set<Integer> keptClear = Set.of();

  /** It is made when a job first needs it. */
  private @Nullable HardwareLedger hardware;

  void add(PoolHost host) {
    hosts.put(host.node(), host);
  }

  void found(Message.HardwareFound found) {
    hardware = hardware == null ? new HardwareLedger() : hardware;
    hardware.found(found.node(), found.scope());
    hosts.computeIfPresent(
        found.node(),
        (node, host) -> new PoolHost(host.entry(), node, host.topology().with(found.hardware())));
  }

  int hostCount() {
    return hosts.size();
  }

  void remove(int node) {
    hosts.remove(node);
    busy.remove(node);
  }

  /** Moves a host to the end of the order in which hosts are filled. */
  void putLast(int node) {
    if (hosts.containsKey(node)) {
      hosts.putLast(node, hosts.get(node));
    }
  }

  void keepClear(Set<Integer> nodes) {
    keptClear = nodes;
  }

  List<PoolHost> hosts() {
    return List.copyOf(hosts.values());
  }

  int totalSlots() {
    return hosts.values().stream().mapToInt(host -> JobDemand.slots(host, Layout.DEFAULT)).sum();
  }

  /** Empty for a Node that takes no jobs. */
  Optional<PoolSnapshot.HostRow> status(int node) {
    return Optional.ofNullable(hosts.get(node))
        .map(
            host ->
                new PoolSnapshot.HostRow(
                    host.name(),
                    JobDemand.slots(host, Layout.DEFAULT),
                    busy(host),
                    PoolSnapshot.HostState.UP));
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
    if (JobDemand.needsHardware(launch.spec())) {
      plans(launch).forEach(plan -> requireNonNull(hardware).hold(launch.job(), plan));
    }
  }

  void release(Message.Launch launch) {
    jobs.remove(launch.job());
    cores.remove(launch.job());
    count(launch, -1);
    if (JobDemand.needsHardware(launch.spec())) {
      requireNonNull(hardware).release(launch);
    }
    assert busy.values().stream().allMatch(slots -> slots >= 0) : "negative busy slots: " + busy;
    assert !isIdle() || busy.values().stream().allMatch(slots -> slots == 0) : "idle, but " + busy;
  }

  /** Where a job would go if it had the pool to itself. */
  Reservation alone(JobSpec spec) throws JobException {
    return place(spec, hosts(), new int[hosts.size()], reservedHardware(spec, _ -> false));
  }

  /**
   * Whether a placement keeps within the pool's slots, or with {@code besideOthers} within the free
   * slots.
   */
  boolean isWithinSlots(JobSpec spec, Placement placement, boolean besideOthers) {
    for (int index = 0; index < placement.hostCount(); index++) {
      PoolHost host = hostOf(placement, index);
      if (JobDemand.slotsOn(spec, placement, index, host) + (besideOthers ? busy(host) : 0)
          > JobDemand.slots(host, spec.layout())) {
        return false;
      }
    }
    return true;
  }

  /** Whether no other job is on the hosts of a placement. */
  boolean isClear(Placement placement) {
    return placement.hosts().stream()
        .allMatch(
            index -> busy.getOrDefault(index.node(), 0) == 0 && !keptClear.contains(index.node()));
  }

  /**
   * A place on free slots, GPUs and memory and, if the job is bound, on free cores. The size of
   * each of the job's programs must be settled.
   */
  Optional<Reservation> beside(JobSpec spec) {
    Map<String, PoolHost> free = new LinkedHashMap<>();
    Map<Integer, Reserved> reserved = reservedHardware(spec, _ -> true);
    HardwareLimits limits =
        JobDemand.needsHardware(spec) ? new HardwareLimits(spec, hosts(), reserved) : null;
    for (PoolHost host : hosts.values()) {
      int slots = free(host, spec);
      HostEntry entry =
          host.entry().slots(limits == null ? slots : Math.min(slots, limits.capacity(host)));
      free.put(host.name(), new PoolHost(entry, host.node(), host.topology()));
    }
    JobSpec narrowed =
        spec.eachApp(
            app -> app.hosts(app.hosts().stream().map(entry -> within(entry, free)).toList()));
    try {
      Reservation found =
          place(
              narrowed.layout(spec.layout().strict()),
              List.copyOf(free.values()),
              new int[free.size()],
              reserved);
      return isWithinSlots(spec, found.placement(), true)
          ? withFreeCores(spec, found)
          : Optional.empty();
    } catch (JobException tooFewAreFree) {
      return Optional.empty();
    }
  }

  /**
   * A place without waiting: on free slots, or else on the least busy ones. If too few GPUs or too
   * little memory are free, the job shares those of its {@code family}, and no others.
   */
  Reservation anywhere(JobSpec spec, IntPredicate family) throws JobException {
    Optional<Reservation> free = beside(spec);
    if (free.isPresent()) {
      return free.get();
    }
    int[] busySlots = hosts.values().stream().mapToInt(this::busy).toArray();
    if (JobDemand.needsHardware(spec) && !JobOptions.of(spec).takesWholeHosts()) {
      try {
        return place(spec, hosts(), busySlots, reservedHardware(spec, _ -> true));
      } catch (JobException tooFewAreFree) {
        // The family's own are tried next.
      }
    }
    return place(spec, hosts(), busySlots, reservedHardware(spec, family.negate()));
  }

  /**
   * A place for a job whose host list says how many ranks each host gets. Those that find no free
   * slot stay on their host.
   */
  Reservation asListed(JobSpec spec, IntPredicate family) throws JobException {
    Optional<Reservation> free = beside(spec);
    if (free.isPresent()) {
      return free.get();
    } else if (spec.layout().oversubscription() == Layout.Oversubscription.FORBIDDEN) {
      throw new JobException(
          "the hosts of its targets have too few free slots, and oversubscription is forbidden");
    }
    return place(spec, hosts(), new int[hosts.size()], reservedHardware(spec, family.negate()));
  }

  private Reservation place(
      JobSpec spec, List<PoolHost> offered, int[] busySlots, Map<Integer, Reserved> reserved)
      throws JobException {
    if (!JobDemand.needsHardware(spec)) {
      return new Reservation(HostMapper.map(spec, offered, busySlots), Map.of());
    }
    Placement placement = new HardwareLimits(spec, offered, reserved).map(busySlots);
    Map<Integer, Reserved> onItsHosts = new HashMap<>();
    placement
        .hosts()
        .forEach(host -> onItsHosts.compute(host.node(), (node, _) -> reserved.get(node)));
    return new Reservation(placement, onItsHosts);
  }

  /** By Node, the GPUs that a job's variables hide, and what these jobs hold. */
  private Map<Integer, Reserved> reservedHardware(JobSpec spec, IntPredicate holders) {
    return JobDemand.needsHardware(spec)
        ? requireNonNull(hardware).reserved(spec, hosts.values(), holders)
        : Map.of();
  }

  private int busy(PoolHost host) {
    return busy.getOrDefault(host.node(), 0);
  }

  private int free(PoolHost host, JobSpec spec) {
    int slots =
        Math.max(0, JobDemand.slots(host, spec.layout()) - busy(host))
            / JobDemand.fewestSlotsPerRank(spec, host);
    // A job that is bound to a package holds all its cores, whatever its slots.
    boolean coreless =
        JobDemand.binds(spec) && host.topology().without(heldCores(host.node())).isEmpty();
    return coreless || keptClear.contains(host.node()) ? 0 : slots;
  }

  private static HostEntry within(HostEntry entry, Map<String, PoolHost> free) {
    PoolHost host = free.get(entry.name());
    return host == null
        ? entry
        : entry.slots(
            Math.min(entry.slots().orElse(Integer.MAX_VALUE), host.entry().slots().orElseThrow()));
  }

  private Optional<Reservation> withFreeCores(JobSpec spec, Reservation found) throws JobException {
    Placement placement = found.placement();
    Map<Integer, Reserved> reserved = new HashMap<>(found.reserved());
    for (int index = 0; index < placement.hostCount() && JobDemand.binds(spec); index++) {
      PoolHost host = hostOf(placement, index);
      CpuSet held = heldCores(host.node());
      if (!held.isEmpty()) {
        // Cores that the user has named are numbered in the whole host, so the job cannot move to
        // others.
        Reserved avoided =
            reserved
                .getOrDefault(host.node(), Reserved.NONE)
                .cpus(JobDemand.namesCpus(spec) ? CpuSet.NONE : held);
        Optional<Topology> rest = host.topology().without(held);
        int left = rest.isEmpty() ? 0 : rest.get().parts(spec.layout().unit()).size();
        CpuSet own = plan(spec, placement, index, avoided).cores();
        if ((left < JobDemand.coresOn(spec, placement, index)
                && (!own.isEmpty() || !JobDemand.needsHardware(spec)))
            || own.intersects(held)
            || isNarrowed(spec, placement, index, avoided)) {
          return Optional.empty();
        }
        reserved.put(host.node(), avoided);
      }
    }
    return Optional.of(new Reservation(placement, reserved));
  }

  /** Whether a job's pinning domains would be smaller or overlap beside other jobs. */
  private boolean isNarrowed(JobSpec spec, Placement placement, int index, Reserved avoided)
      throws JobException {
    return spec.layout().binding() instanceof Binding.Pinned
        && cpuCount(spec, placement, index, avoided)
            < cpuCount(spec, placement, index, avoided.cpus(CpuSet.NONE));
  }

  private int cpuCount(JobSpec spec, Placement placement, int index, Reserved avoided)
      throws JobException {
    return CpuSet.union(plan(spec, placement, index, avoided).cpus()).bits().cardinality();
  }

  /** Whether a job avoids the held cores on each host where {@link #beside} has promised that. */
  private boolean keepsOffHeldCores(Message.Launch job) {
    return job.reserved().keySet().stream()
        .filter(node -> !job.reservedOn(node).cpus().isEmpty())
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
    if (JobDemand.binds(job.spec())) {
      plans(job).forEach(plan -> byNode.put(job.placement().node(plan.host()), plan.cores()));
    }
    return byNode;
  }

  /** A job's plans on those of its hosts that are not lost. */
  private List<HostPlan> plans(Message.Launch job) {
    List<HostPlan> plans = new ArrayList<>();
    Placement placement = job.placement();
    for (int index = 0; index < placement.hostCount(); index++) {
      int node = placement.node(index);
      try {
        if (hosts.containsKey(node)) {
          plans.add(plan(job.spec(), placement, index, job.reservedOn(node)));
        }
      } catch (JobException expected) {
        // The job's Node gets the same error, and fails the job.
      }
    }
    return plans;
  }

  private HostPlan plan(JobSpec spec, Placement placement, int index, Reserved avoided)
      throws JobException {
    return HostPlan.of(spec, placement, index, hostOf(placement, index).topology(), avoided);
  }

  private void count(Message.Launch launch, int sign) {
    for (int index = 0; index < launch.placement().hostCount(); index++) {
      // A lost host has no slots to give back.
      PoolHost host = hosts.get(launch.placement().node(index));
      if (host != null) {
        int slots = JobDemand.slotsOn(launch.spec(), launch.placement(), index, host);
        busy.merge(host.node(), sign * slots, Integer::sum);
      }
    }
  }

  private PoolHost hostOf(Placement placement, int index) {
    return requireNonNull(hosts.get(placement.node(index)));
  }
}
