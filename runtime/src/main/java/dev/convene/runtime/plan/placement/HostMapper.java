package dev.convene.runtime.plan.placement;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Ranking;
import dev.convene.runtime.job.Seat;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Decides which host each rank runs on, in time that is linear in the ranks and the hosts. */
public final class HostMapper {
  public static final int MAX_RANKS = 10_000_000;

  /** What one program may use of a host. */
  private record Offer(int host, int slots, int max, int parts) {}

  private final Layout job;
  private final LayoutOptions options;
  private final List<PoolHost> hosts;
  private final Map<String, Integer> byName;
  private final int[] busy;
  private final int[] taken;
  private final int[] slotsOffered;

  /** How many ranks each host's GPUs and memory suffice for; empty if the job asks for neither. */
  private final int[] capacity;

  /** Whether a host gets as many ranks as its GPUs take, as with ppr. */
  private final boolean fillsGpus;

  private final boolean auto;

  /** The cores that the job's ranks have asked for on each host. */
  private final long[] coresTaken;

  /** The layout of the program that is being mapped. */
  private Layout layout;

  private Mapping mapping;

  /** Whether the ranks of earlier programs leave this program's slots free. */
  private boolean ownSlots;

  private int[] hostOfRank = {};
  private int mapped;

  private HostMapper(JobSpec spec, List<PoolHost> hosts, int[] busy, int[] capacity) {
    Layout layout = spec.layout();
    job = layout;
    this.capacity = capacity;
    auto = JobOptions.of(spec).auto();
    fillsGpus =
        capacity.length > 0 && JobOptions.of(spec).gpus().filter(GpuDemand::fills).isPresent();
    options = LayoutOptions.of(layout);
    coresTaken = new long[hosts.size()];
    this.layout = layout;
    this.mapping = layout.mapping();
    this.hosts = hosts;
    byName = HashMap.newHashMap(hosts.size());
    for (int host = 0; host < hosts.size(); host++) {
      byName.put(hosts.get(host).name(), host);
    }
    this.busy = busy;
    taken = busy.clone();
    slotsOffered = new int[hosts.size()];
  }

  /** Places a job on hosts whose slots are all free. */
  public static Placement map(JobSpec spec, List<PoolHost> hosts) throws JobException {
    return map(spec, hosts, new int[hosts.size()]);
  }

  /** Places a job beside other jobs, which hold {@code busy} slots of each host. */
  public static Placement map(JobSpec spec, List<PoolHost> hosts, int[] busy) throws JobException {
    return map(spec, hosts, busy, new int[0]);
  }

  static Placement map(JobSpec spec, List<PoolHost> hosts, int[] busy, int[] capacity)
      throws JobException {
    HostMapper mapper = new HostMapper(spec, hosts, busy, capacity);
    int[] sizes = new int[spec.apps().size()];
    for (int app = 0; app < sizes.length; app++) {
      int before = mapper.mapped;
      mapper.select(app);
      mapper.map(spec.apps().get(app));
      sizes[app] = mapper.mapped - before;
    }
    return mapper.placement(sizes);
  }

  /** How many ranks a host has room for, where its entry does not say. */
  public static int slots(Layout layout, Topology topology) {
    LayoutOptions options = LayoutOptions.of(layout);
    Level unit =
        options.dialect().mapper != DialectRules.Mapper.CONVENE && !options.threadSlots()
            ? Level.CORE
            : layout.unit();
    int units = layout.cpus().isEmpty() ? topology.parts(unit).size() : layout.cpus().size();
    return Math.min(units, topology.quota());
  }

  private void select(int app) {
    layout = LayoutOptions.ofProgram(job, app);
    mapping = layout.mapping();
    ownSlots = app < options.programs().size() && options.programs().get(app).ownSlots();
  }

  private void map(App app) throws JobException {
    if (!layout.seats().isEmpty()) {
      mapByRankfile(app);
    } else if (mapping.spread() == Mapping.Spread.CYCLE) {
      cycle(app, offers(app));
    } else if (OpenMpiPolicy.appliesTo(layout)) {
      mapAsOpenMpi(app, merged(offers(app)));
    } else {
      List<Offer> offers = merged(offers(app));
      if (auto) {
        // A later program begins on the hosts that have the fewest ranks.
        offers.sort((a, b) -> taken[a.host()] - taken[b.host()]);
      }
      int[] counts = count(offers, size(app, offers));
      int[] turns =
          turns(offers, layout.ranking() == Ranking.NODE, layout.ranking() == Ranking.SPAN);
      rotate(
          counts,
          turns,
          hostOfRank.length - mapped,
          (offer, ranks) -> give(offers.get(offer).host(), ranks));
    }
  }

  private void mapAsOpenMpi(App app, List<Offer> offers) throws JobException {
    int size = size(app, offers);
    int[] counts = count(offers, size);
    OpenMpiPolicy policy = new OpenMpiPolicy(layout, hostOfRank.length);
    List<Topology> topologies =
        offers.stream().map(offer -> hosts.get(offer.host()).topology()).toList();
    int[] had = offers.stream().mapToInt(offer -> taken[offer.host()]).toArray();
    int[] own =
        new OpenMpiMapper(policy, topologies, offers.stream().mapToInt(this::free).toArray(), had)
            .counts(size)
            .orElse(counts);
    if (IntStream.range(0, own.length)
        .allMatch(offer -> had[offer] + own[offer] <= offers.get(offer).max())) {
      counts = own;
    }
    record Turns(int host, Iterator<List<Integer>> left) {}
    Deque<Turns> waiting = new ArrayDeque<>();
    for (int offer = 0; offer < counts.length; offer++) {
      Topology topology = topologies.get(offer);
      List<CpuSet> locations =
          policy.locations(topology, policy.isOrte() ? had[offer] : 0, counts[offer]);
      waiting.add(
          new Turns(offers.get(offer).host(), policy.turns(topology, locations).iterator()));
    }
    for (Turns next; (next = waiting.poll()) != null; ) {
      if (next.left().hasNext()) {
        give(next.host(), next.left().next().size());
        waiting.add(next);
      }
    }
  }

  private void mapByRankfile(App app) throws JobException {
    int size = app.ranks().orElse(Math.max(1, layout.seats().size() - mapped));
    if (size > layout.seats().size() - mapped) {
      throw new JobException("the rankfile has no place for rank " + layout.seats().size());
    }
    grow(size);
    for (Seat seat : layout.seats().subList(mapped, mapped + size)) {
      give(indexOf(seat.host()), 1);
    }
  }

  /**
   * Maps ranks in cycles over the host list, as Hydra does. A later program goes on where the one
   * before it stopped.
   */
  private void cycle(App app, List<Offer> offers) throws JobException {
    long round = 0;
    for (Offer offer : offers) {
      round += offer.slots();
    }
    int size = size(app, offers);
    if (round == 0 || (isStrict() && size > free(merged(offers)))) {
      throw tooFewSlots(merged(offers), size);
    }
    long skip = ownSlots ? 0 : mapped % round;
    // Hosts whose GPUs are full are passed over. Once all are, HardwareLimits will refuse the job.
    int passed = 0;
    for (int next = 0; mapped < hostOfRank.length; next = (next + 1) % offers.size()) {
      Offer offer = offers.get(next);
      int room =
          passed > 2 * offers.size()
              ? MAX_RANKS
              : withinCapacity(offer.host(), Integer.MAX_VALUE) - taken[offer.host()];
      int ranks = Math.clamp(Math.min(offer.slots() - skip, room), 0, hostOfRank.length - mapped);
      give(offer.host(), ranks);
      passed = ranks > 0 && passed <= 2 * offers.size() ? 0 : passed + 1;
      skip = Math.max(0, skip - offer.slots());
    }
    for (Offer offer : merged(offers)) {
      if (offer.slots() > 0 && taken[offer.host()] > offer.max()) {
        throw new JobException(
            hosts.get(offer.host()).name()
                + " would get "
                + taken[offer.host()]
                + " ranks, but has max-slots="
                + offer.max());
      }
    }
  }

  private int[] count(List<Offer> offers, int size) throws JobException {
    boolean rotates = mapping.spread() == Mapping.Spread.ROTATE;
    long free = free(offers);
    if (size > free && (isStrict() || mapping.perPart() > 0)) {
      throw tooFewSlots(offers, size);
    }
    int[] counts = new int[offers.size()];
    int[] room = new int[offers.size()];
    // When mapping by node, a job with more ranks than slots is spread evenly, whatever the slots.
    Arrays.setAll(room, offer -> rotates && size > free ? 0 : free(offers.get(offer)));
    Turn add = (offer, ranks) -> counts[offer] += ranks;
    int left =
        rotate(room, turns(offers, rotates, mapping.spread() == Mapping.Spread.SPAN), size, add);
    Arrays.setAll(
        room, offer -> offers.get(offer).max() - taken[offers.get(offer).host()] - counts[offer]);
    left = rotate(room, turns(offers, true, false), left, add);
    if (left > 0) {
      throw new JobException(
          "the hosts take "
              + (size - left)
              + " ranks at most, not "
              + size
              + ": each has max-slots, or no slot at all");
    }
    return counts;
  }

  private int size(App app, List<Offer> offers) throws JobException {
    long size = app.ranks().isPresent() ? app.ranks().getAsInt() : Math.max(1, room(app, offers));
    grow(size);
    return (int) size;
  }

  /** The size of a program that names none. */
  private long room(App app, List<Offer> offers) {
    if (options.dialect().has(DialectRules.Trait.EACH_PROGRAM_FILLS_SLOTS)
        && !app.hosts().isEmpty()) {
      return offers.stream().mapToLong(Offer::slots).sum();
    }
    long free = free(merged(offers));
    if (mapping.cpusPerRank() > 1
        && mapping.perPart() == 0
        && options.dialect().mapper == DialectRules.Mapper.PRRTE) {
      long fitting = 0;
      for (Offer offer : merged(offers)) {
        fitting +=
            hosts.get(offer.host()).topology().parts(layout.unit()).size() / mapping.cpusPerRank();
      }
      return Math.min(free, fitting);
    }
    return free;
  }

  private List<Offer> offers(App app) throws JobException {
    List<Offer> offers = new ArrayList<>();
    for (HostEntry entry : app.hosts()) {
      offers.add(offer(indexOf(entry.name()), entry));
    }
    for (int host = 0; app.hosts().isEmpty() && host < hosts.size(); host++) {
      offers.add(offer(host, hosts.get(host).entry()));
    }
    for (Offer offer : merged(offers)) {
      slotsOffered[offer.host()] = Math.max(slotsOffered[offer.host()], offer.slots());
    }
    return offers;
  }

  private Offer offer(int host, HostEntry entry) {
    Topology topology = hosts.get(host).topology();
    int own = slots(layout, topology);
    int slots = entry.slots().orElse(hosts.get(host).entry().slots().orElse(own));
    int max = entry.maxSlots().orElse(slots == 0 ? 0 : MAX_RANKS);
    int parts = topology.parts(mapping.level().orElse(Level.NODE)).size();
    if (mapping.perPart() > 0) {
      long wanted = (long) mapping.perPart() * parts;
      int left = OpenMpiPolicy.appliesTo(layout) ? Math.max(0, slots - taken[host]) : slots;
      slots = (int) Math.min(wanted, isStrict() ? left : MAX_RANKS);
    } else if (!options.programs().isEmpty()) {
      if (mapping.cpusPerRank() > 1 || coresTaken[host] > taken[host]) {
        long fitting = Math.max(0, own - coresTaken[host]) / Math.max(1, mapping.cpusPerRank());
        slots = (int) Math.min(slots, (ownSlots ? 0 : taken[host]) + fitting);
      }
    } else if (mapping.cpusPerRank() > 1 && !OpenMpiPolicy.appliesTo(layout)) {
      slots = Math.min(slots, own / mapping.cpusPerRank());
    }
    if (fillsGpus && mapping.perPart() == 0 && !isStrict()) {
      slots = MAX_RANKS;
    }
    slots = withinCapacity(host, Math.min(slots, max));
    return new Offer(host, slots, most(host, max), parts);
  }

  /** The most ranks of a host. A cycle keeps to the capacity by itself. */
  private int most(int host, int maxSlots) {
    return mapping.spread() == Mapping.Spread.CYCLE ? maxSlots : withinCapacity(host, maxSlots);
  }

  /** A mapping that names each host's ranks is not lowered: if they are too many, it is refused. */
  private int withinCapacity(int host, int ranks) {
    boolean named = mapping.perPart() > 0 || LayoutOptions.of(layout).namesRanksPerHost();
    return capacity.length == 0 || named ? ranks : Math.min(ranks, busy[host] + capacity[host]);
  }

  /** One offer for each host, in the order of their first mention. */
  private List<Offer> merged(List<Offer> offers) {
    List<Offer> merged = new ArrayList<>();
    int[] place = new int[hosts.size()];
    for (Offer offer : offers) {
      if (place[offer.host()] == 0) {
        merged.add(offer);
        place[offer.host()] = merged.size();
      } else if (mapping.perPart() == 0) {
        Offer first = merged.get(place[offer.host()] - 1);
        int slots =
            withinCapacity(offer.host(), Math.min(first.slots() + offer.slots(), MAX_RANKS));
        merged.set(
            place[offer.host()] - 1,
            new Offer(
                offer.host(),
                slots,
                most(offer.host(), Math.min(first.max() + offer.max(), MAX_RANKS)),
                offer.parts()));
      }
    }
    return merged;
  }

  private int indexOf(String name) throws JobException {
    Integer host = byName.get(name);
    if (host == null) {
      throw new JobException("the pool has no host " + RawText.quoted(name));
    }
    return host;
  }

  private int free(Offer offer) {
    return Math.max(
        0, offer.slots() - (mapping.perPart() > 0 || ownSlots ? 0 : taken[offer.host()]));
  }

  private long free(List<Offer> offers) {
    long free = 0;
    for (Offer offer : offers) {
      free += free(offer);
    }
    return free;
  }

  private boolean isStrict() {
    return job.oversubscription() == Layout.Oversubscription.FORBIDDEN;
  }

  private JobException tooFewSlots(List<Offer> offers, int size) {
    return new JobException(
        SlotShortage.explain(
                isStrict() ? layout.strict() : layout,
                offers.stream().map(offer -> hosts.get(offer.host())).toList(),
                size,
                free(offers))
            + (capacity.length == 0
                ? ""
                : "; slots count only as far as a host's GPUs and memory go"));
  }

  private void grow(long ranks) throws JobException {
    if (mapped + ranks > MAX_RANKS) {
      throw new JobException(
          (mapped + ranks) + " ranks are more than the " + MAX_RANKS + " that a job may have");
    }
    hostOfRank = Arrays.copyOf(hostOfRank, mapped + (int) ranks);
  }

  private void give(int host, int ranks) {
    Arrays.fill(hostOfRank, mapped, mapped + ranks, host);
    mapped += ranks;
    taken[host] += ranks;
    coresTaken[host] += (long) ranks * Math.max(1, mapping.cpusPerRank());
  }

  /** The result. It has only the hosts that got a rank, in the order of their lowest ranks. */
  private Placement placement(int[] sizes) {
    List<Placement.Stop> stops = new ArrayList<>();
    int[] index = new int[hosts.size()];
    for (int rank = 0; rank < mapped; rank++) {
      int host = hostOfRank[rank];
      if (index[host] == 0) {
        stops.add(new Placement.Stop(hosts.get(host).name(), hosts.get(host).node()));
        index[host] = stops.size();
      }
      hostOfRank[rank] = index[host] - 1;
    }
    long slots = 0;
    for (int offered : slotsOffered) {
      slots += offered;
    }
    return new Placement(
        stops, hostOfRank, sizes, job.universe().orElse(Math.clamp(slots, mapped, MAX_RANKS)));
  }

  /**
   * How many ranks each host takes when its turn comes: one, one for each part, or all that it can.
   */
  private static int[] turns(List<Offer> offers, boolean one, boolean eachPart) {
    int[] turns = new int[offers.size()];
    Arrays.setAll(turns, offer -> one ? 1 : eachPart ? offers.get(offer).parts() : MAX_RANKS);
    return turns;
  }

  private interface Turn {
    void take(int offer, int ranks);
  }

  /**
   * Goes round the hosts that have room until the ranks or the room run out. Returns the ranks
   * left.
   */
  private static int rotate(int[] room, int[] turns, int ranks, Turn turn) {
    int[] open = new int[room.length];
    Arrays.setAll(open, offer -> offer);
    int left = ranks;
    for (int count = open.length; count > 0 && left > 0; ) {
      int kept = 0;
      for (int i = 0; i < count; i++) {
        int offer = open[i];
        int share = Math.clamp(room[offer], 0, Math.min(turns[offer], left));
        turn.take(offer, share);
        left -= share;
        room[offer] -= share;
        if (room[offer] > 0) {
          open[kept++] = offer;
        }
      }
      count = kept;
    }
    return left;
  }
}
