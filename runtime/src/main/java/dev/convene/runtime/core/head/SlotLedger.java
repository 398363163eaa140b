package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.placement.CpuBinder;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;

/** Which slots and CPUs of a pool are held, and where a job can go beside those that hold them. */
final class SlotLedger {
  /**
   * Where a job is to run.
   *
   * @param reserved by Node, the CPUs that its binding must leave to other jobs
   */
  record Reservation(Placement placement, Map<Integer, CpuSet> reserved) {}

  private final Map<Integer, PoolHost> poolHosts = new LinkedHashMap<>();
  private final Map<Integer, Integer> busy = new HashMap<>();
  private final Map<Integer, Message.Launch> jobs = new LinkedHashMap<>();

  /** Each job's cores by Node. They are worked out only when another job comes. */
  private final Map<Integer, Map<Integer, CpuSet>> cores = new HashMap<>();

  void add(PoolHost poolHost) {
    poolHosts.put(poolHost.node(), poolHost);
  }

  void removeIf(IntPredicate lost) {
    poolHosts.keySet().removeIf(lost::test);
  }

  List<PoolHost> sites() {
    return List.copyOf(poolHosts.values());
  }

  int slots(PoolHost poolHost) {
    return slots(poolHost, Layout.DEFAULT);
  }

  int busy(PoolHost poolHost) {
    return busy.getOrDefault(poolHost.node(), 0);
  }

  boolean isIdle() {
    return jobs.isEmpty();
  }

  boolean hasFreeSlot() {
    for (PoolHost poolHost : poolHosts.values()) {
      if (busy(poolHost) < poolHost.entry().slots().orElse(poolHost.topology().quota())) {
        return true;
      }
    }
    return false;
  }

  void hold(Message.Launch launch) {
    jobs.put(launch.job(), launch);
    count(launch, 1);
  }

  void release(Message.Launch launch) {
    jobs.remove(launch.job());
    cores.remove(launch.job());
    count(launch, -1);
  }

  /** Where a job would go if it had the pool to itself. */
  Placement alone(JobSpec spec) throws JobException {
    return HostMapper.deal(spec, sites());
  }

  /** Whether that placement keeps within the pool's slots. */
  boolean isWithinSlots(JobSpec spec, Placement placement, boolean besideOthers) {
    for (int host = 0; host < placement.hostCount(); host++) {
      PoolHost poolHost = site(placement, host);
      if (demand(spec, placement, host) + (besideOthers ? busy(poolHost) : 0)
          > slots(poolHost, spec.layout())) {
        return false;
      }
    }
    return true;
  }

  /** Whether no other job is on the hosts of a placement. */
  boolean isClear(Placement placement) {
    return placement.hosts().stream().allMatch(host -> busy.getOrDefault(host.node(), 0) == 0);
  }

  /**
   * A place on free slots, and if the job is bound, on free cores. Each of its programs has its
   * size.
   */
  Optional<Reservation> beside(JobSpec spec) {
    Map<String, PoolHost> free = new LinkedHashMap<>();
    poolHosts
        .values()
        .forEach(
            poolHost ->
                free.put(
                    poolHost.name(),
                    new PoolHost(
                        poolHost.entry().slots(free(poolHost, spec)),
                        poolHost.node(),
                        poolHost.topology())));
    JobSpec narrowed =
        spec.eachApp(
            app -> app.hosts(app.hosts().stream().map(entry -> within(entry, free)).toList()));
    try {
      Placement placement =
          HostMapper.deal(narrowed.layout(spec.layout().strict()), List.copyOf(free.values()));
      return isWithinSlots(spec, placement, true)
          ? withFreeCores(spec, placement)
          : Optional.empty();
    } catch (JobException tooFewAreFree) {
      return Optional.empty();
    }
  }

  /** A place now, on the least busy slots if too few are free. */
  Reservation anywhere(JobSpec spec) throws JobException {
    Optional<Reservation> free = beside(spec);
    return free.isPresent()
        ? free.get()
        : new Reservation(
            HostMapper.deal(
                spec, sites(), poolHosts.values().stream().mapToInt(this::busy).toArray()),
            Map.of());
  }

  private int free(PoolHost poolHost, JobSpec spec) {
    int slots =
        Math.max(0, slots(poolHost, spec.layout()) - busy(poolHost))
            / Math.max(1, spec.layout().mapping().cpusPerRank());
    // A job that is bound to a package holds all its cores, whatever its slots.
    boolean coreless =
        spec.layout().binds() && poolHost.topology().without(heldCores(poolHost)).isEmpty();
    return coreless ? 0 : slots;
  }

  private static HostEntry within(HostEntry entry, Map<String, PoolHost> free) {
    PoolHost poolHost = free.get(entry.name());
    return poolHost == null
        ? entry
        : entry.slots(
            Math.min(
                entry.slots().orElse(Integer.MAX_VALUE), poolHost.entry().slots().orElseThrow()));
  }

  private Optional<Reservation> withFreeCores(JobSpec spec, Placement placement)
      throws JobException {
    Map<Integer, CpuSet> reserved = new HashMap<>();
    for (int host = 0; host < placement.hostCount() && spec.layout().binds(); host++) {
      PoolHost poolHost = site(placement, host);
      CpuSet held = heldCores(poolHost);
      if (!held.isEmpty()) {
        // Cores that the user has named are counted in the whole host, and cannot make way.
        CpuSet avoided = spec.layout().namesCpus() ? CpuSet.NONE : held;
        int left =
            poolHost
                .topology()
                .without(held)
                .map(rest -> rest.parts(spec.layout().unit()).size())
                .orElse(0);
        if (left < demand(spec, placement, host)
            || coresOf(spec, placement, host, avoided).intersects(held)) {
          return Optional.empty();
        }
        reserved.put(poolHost.node(), avoided);
      }
    }
    return Optional.of(new Reservation(placement, reserved));
  }

  private CpuSet heldCores(PoolHost poolHost) {
    List<CpuSet> held = new ArrayList<>();
    for (Message.Launch job : jobs.values()) {
      held.add(
          cores
              .computeIfAbsent(job.job(), id -> coresOf(job))
              .getOrDefault(poolHost.node(), CpuSet.NONE));
    }
    return CpuSet.union(held);
  }

  private Map<Integer, CpuSet> coresOf(Message.Launch job) {
    Map<Integer, CpuSet> byNode = new HashMap<>();
    Placement placement = job.placement();
    try {
      for (int host = 0; host < placement.hostCount() && job.spec().layout().binds(); host++) {
        if (poolHosts.containsKey(placement.node(host))) {
          byNode.put(
              placement.node(host),
              coresOf(job.spec(), placement, host, job.reservedOn(placement.node(host))));
        }
      }
    } catch (JobException expected) {
      // Its Node finds the same, and fails the job.
    }
    return byNode;
  }

  private CpuSet coresOf(JobSpec spec, Placement placement, int host, CpuSet avoided)
      throws JobException {
    Topology whole = site(placement, host).topology();
    CpuSet cpus =
        CpuSet.union(CpuBinder.deal(spec, placement, host, whole.without(avoided).orElse(whole)));
    return CpuSet.union(whole.touching(Level.CORE, cpus));
  }

  private void count(Message.Launch launch, int sign) {
    for (int host = 0; host < launch.placement().hostCount(); host++) {
      busy.merge(
          launch.placement().node(host),
          sign * demand(launch.spec(), launch.placement(), host),
          Integer::sum);
    }
  }

  private PoolHost site(Placement placement, int host) {
    return requireNonNull(poolHosts.get(placement.node(host)));
  }

  private static int slots(PoolHost poolHost, Layout layout) {
    return poolHost
        .entry()
        .slots()
        .orElse(
            Math.min(poolHost.topology().parts(layout.unit()).size(), poolHost.topology().quota()));
  }

  private static int demand(JobSpec spec, Placement placement, int host) {
    return placement.sizeOn(host) * Math.max(1, spec.layout().mapping().cpusPerRank());
  }
}
