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

  private final Map<Integer, PoolHost> hosts = new LinkedHashMap<>();
  private final Map<Integer, Integer> busy = new HashMap<>();
  private final Map<Integer, Message.Launch> jobs = new LinkedHashMap<>();

  /** Each job's cores by Node. They are worked out only when another job comes. */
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

  int slots(PoolHost host) {
    return slots(host, Layout.DEFAULT);
  }

  int busy(PoolHost host) {
    return busy.getOrDefault(host.node(), 0);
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
    return HostMapper.map(spec, hosts());
  }

  /** Whether that placement keeps within the pool's slots. */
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
   * A place on free slots, and if the job is bound, on free cores. Each of its programs has its
   * size.
   */
  Optional<Reservation> beside(JobSpec spec) {
    Map<String, PoolHost> free = new LinkedHashMap<>();
    hosts
        .values()
        .forEach(
            host ->
                free.put(
                    host.name(),
                    new PoolHost(
                        host.entry().slots(free(host, spec)), host.node(), host.topology())));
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

  /** A place now, on the least busy slots if too few are free. */
  Reservation anywhere(JobSpec spec) throws JobException {
    Optional<Reservation> free = beside(spec);
    return free.isPresent()
        ? free.get()
        : new Reservation(
            HostMapper.map(spec, hosts(), hosts.values().stream().mapToInt(this::busy).toArray()),
            Map.of());
  }

  private int free(PoolHost host, JobSpec spec) {
    int slots =
        Math.max(0, slots(host, spec.layout()) - busy(host))
            / Math.max(1, spec.layout().mapping().cpusPerRank());
    // A job that is bound to a package holds all its cores, whatever its slots.
    boolean coreless = spec.layout().binds() && host.topology().without(heldCores(host)).isEmpty();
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
    for (int index = 0; index < placement.hostCount() && spec.layout().binds(); index++) {
      PoolHost host = hostOf(placement, index);
      CpuSet held = heldCores(host);
      if (!held.isEmpty()) {
        // Cores that the user has named are counted in the whole host, and cannot make way.
        CpuSet avoided = spec.layout().namesCpus() ? CpuSet.NONE : held;
        int left =
            host.topology()
                .without(held)
                .map(rest -> rest.parts(spec.layout().unit()).size())
                .orElse(0);
        if (left < demand(spec, placement, index)
            || coresOf(spec, placement, index, avoided).intersects(held)) {
          return Optional.empty();
        }
        reserved.put(host.node(), avoided);
      }
    }
    return Optional.of(new Reservation(placement, reserved));
  }

  private CpuSet heldCores(PoolHost host) {
    List<CpuSet> held = new ArrayList<>();
    for (Message.Launch job : jobs.values()) {
      held.add(
          cores
              .computeIfAbsent(job.job(), id -> coresOf(job))
              .getOrDefault(host.node(), CpuSet.NONE));
    }
    return CpuSet.union(held);
  }

  private Map<Integer, CpuSet> coresOf(Message.Launch job) {
    Map<Integer, CpuSet> byNode = new HashMap<>();
    Placement placement = job.placement();
    try {
      for (int index = 0; index < placement.hostCount() && job.spec().layout().binds(); index++) {
        if (hosts.containsKey(placement.node(index))) {
          byNode.put(
              placement.node(index),
              coresOf(job.spec(), placement, index, job.reservedOn(placement.node(index))));
        }
      }
    } catch (JobException expected) {
      // Its Node finds the same, and fails the job.
    }
    return byNode;
  }

  private CpuSet coresOf(JobSpec spec, Placement placement, int index, CpuSet avoided)
      throws JobException {
    Topology whole = hostOf(placement, index).topology();
    CpuSet cpus =
        CpuSet.union(CpuBinder.bind(spec, placement, index, whole.without(avoided).orElse(whole)));
    return CpuSet.union(whole.touching(Level.CORE, cpus));
  }

  private void count(Message.Launch launch, int sign) {
    for (int index = 0; index < launch.placement().hostCount(); index++) {
      busy.merge(
          launch.placement().node(index),
          sign * demand(launch.spec(), launch.placement(), index),
          Integer::sum);
    }
  }

  private PoolHost hostOf(Placement placement, int index) {
    return requireNonNull(hosts.get(placement.node(index)));
  }

  private static int slots(PoolHost host, Layout layout) {
    return host.entry()
        .slots()
        .orElse(Math.min(host.topology().parts(layout.unit()).size(), host.topology().quota()));
  }

  private static int demand(JobSpec spec, Placement placement, int index) {
    return placement.sizeOn(index) * Math.max(1, spec.layout().mapping().cpusPerRank());
  }
}
