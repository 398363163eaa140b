package dev.convene.runtime.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.placement.CpuDealer;
import dev.convene.runtime.placement.HostDealer;
import dev.convene.runtime.placement.Site;
import dev.convene.runtime.platform.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;

/** Which slots and CPUs of a pool are held, and where a job can go beside those that hold them. */
final class Ledger {
  /**
   * Where a job is to run.
   *
   * @param reserved by Node, the CPUs that its binding must leave to other jobs
   */
  record Berth(Placement placement, Map<Integer, CpuSet> reserved) {}

  private final Map<Integer, Site> sites = new LinkedHashMap<>();
  private final Map<Integer, Integer> busy = new HashMap<>();
  private final Map<Integer, Message.Launch> jobs = new LinkedHashMap<>();

  /** Each job's cores by Node. They are worked out only when another job comes. */
  private final Map<Integer, Map<Integer, CpuSet>> cores = new HashMap<>();

  void add(Site site) {
    sites.put(site.node(), site);
  }

  void removeIf(IntPredicate lost) {
    sites.keySet().removeIf(lost::test);
  }

  List<Site> sites() {
    return List.copyOf(sites.values());
  }

  int slots(Site site) {
    return slots(site, Layout.DEFAULT);
  }

  int busy(Site site) {
    return busy.getOrDefault(site.node(), 0);
  }

  boolean isIdle() {
    return jobs.isEmpty();
  }

  boolean hasFreeSlot() {
    for (Site site : sites.values()) {
      if (busy(site) < site.entry().slots().orElse(site.topology().quota())) {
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
    return HostDealer.deal(spec, sites());
  }

  /** Whether that placement keeps within the pool's slots. */
  boolean isWithinSlots(JobSpec spec, Placement placement, boolean besideOthers) {
    for (int host = 0; host < placement.hostCount(); host++) {
      Site site = site(placement, host);
      if (demand(spec, placement, host) + (besideOthers ? busy(site) : 0)
          > slots(site, spec.layout())) {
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
  Optional<Berth> beside(JobSpec spec) {
    Map<String, Site> free = new LinkedHashMap<>();
    sites
        .values()
        .forEach(
            site ->
                free.put(
                    site.name(),
                    new Site(site.entry().slots(free(site, spec)), site.node(), site.topology())));
    JobSpec narrowed =
        spec.eachApp(
            app -> app.hosts(app.hosts().stream().map(entry -> within(entry, free)).toList()));
    try {
      Placement placement =
          HostDealer.deal(narrowed.layout(spec.layout().strict()), List.copyOf(free.values()));
      return isWithinSlots(spec, placement, true)
          ? withFreeCores(spec, placement)
          : Optional.empty();
    } catch (JobException tooFewAreFree) {
      return Optional.empty();
    }
  }

  /** A place now, on the least busy slots if too few are free. */
  Berth anywhere(JobSpec spec) throws JobException {
    Optional<Berth> free = beside(spec);
    return free.isPresent()
        ? free.get()
        : new Berth(
            HostDealer.deal(spec, sites(), sites.values().stream().mapToInt(this::busy).toArray()),
            Map.of());
  }

  private int free(Site site, JobSpec spec) {
    int slots =
        Math.max(0, slots(site, spec.layout()) - busy(site))
            / Math.max(1, spec.layout().mapping().cpusPerRank());
    // A job that is bound to a package holds all its cores, whatever its slots.
    boolean coreless = spec.layout().binds() && site.topology().without(heldCores(site)).isEmpty();
    return coreless ? 0 : slots;
  }

  private static HostEntry within(HostEntry entry, Map<String, Site> free) {
    Site site = free.get(entry.name());
    return site == null
        ? entry
        : entry.slots(
            Math.min(entry.slots().orElse(Integer.MAX_VALUE), site.entry().slots().orElseThrow()));
  }

  private Optional<Berth> withFreeCores(JobSpec spec, Placement placement) throws JobException {
    Map<Integer, CpuSet> reserved = new HashMap<>();
    for (int host = 0; host < placement.hostCount() && spec.layout().binds(); host++) {
      Site site = site(placement, host);
      CpuSet held = heldCores(site);
      if (!held.isEmpty()) {
        // Cores that the user has named are counted in the whole host, and cannot make way.
        CpuSet avoided = spec.layout().namesCpus() ? CpuSet.NONE : held;
        int left =
            site.topology()
                .without(held)
                .map(rest -> rest.parts(spec.layout().unit()).size())
                .orElse(0);
        if (left < demand(spec, placement, host)
            || coresOf(spec, placement, host, avoided).intersects(held)) {
          return Optional.empty();
        }
        reserved.put(site.node(), avoided);
      }
    }
    return Optional.of(new Berth(placement, reserved));
  }

  private CpuSet heldCores(Site site) {
    List<CpuSet> held = new ArrayList<>();
    for (Message.Launch job : jobs.values()) {
      held.add(
          cores
              .computeIfAbsent(job.job(), id -> coresOf(job))
              .getOrDefault(site.node(), CpuSet.NONE));
    }
    return CpuSet.union(held);
  }

  private Map<Integer, CpuSet> coresOf(Message.Launch job) {
    Map<Integer, CpuSet> byNode = new HashMap<>();
    Placement placement = job.placement();
    try {
      for (int host = 0; host < placement.hostCount() && job.spec().layout().binds(); host++) {
        if (sites.containsKey(placement.node(host))) {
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
        CpuSet.union(CpuDealer.deal(spec, placement, host, whole.without(avoided).orElse(whole)));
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

  private Site site(Placement placement, int host) {
    return requireNonNull(sites.get(placement.node(host)));
  }

  private static int slots(Site site, Layout layout) {
    return site.entry()
        .slots()
        .orElse(Math.min(site.topology().parts(layout.unit()).size(), site.topology().quota()));
  }

  private static int demand(JobSpec spec, Placement placement, int host) {
    return placement.sizeOn(host) * Math.max(1, spec.layout().mapping().cpusPerRank());
  }
}
