package dev.convene.runtime.plan.placement;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Ranking;
import dev.convene.runtime.job.Seat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides which host each rank runs on, in time that is linear in the ranks and the hosts. */
public final class HostMapper {
  public static final int MAX_RANKS = 10_000_000;

  /** What one program may use of a host. */
  private record Offer(int site, int slots, int max, int parts) {}

  private final Layout layout;
  private final Mapping mapping;
  private final List<PoolHost> poolHosts;
  private final Map<String, Integer> byName;
  private final int[] taken;
  private final int[] slotsOffered;
  private int[] siteOfRank = {};
  private int dealt;

  private HostMapper(Layout layout, List<PoolHost> poolHosts, int[] busy) {
    this.layout = layout;
    this.mapping = layout.mapping();
    this.poolHosts = poolHosts;
    byName = HashMap.newHashMap(poolHosts.size());
    for (int site = 0; site < poolHosts.size(); site++) {
      byName.put(poolHosts.get(site).name(), site);
    }
    taken = busy.clone();
    slotsOffered = new int[poolHosts.size()];
  }

  /** Places a job on sites whose slots are all free. */
  public static Placement deal(JobSpec spec, List<PoolHost> poolHosts) throws JobException {
    return deal(spec, poolHosts, new int[poolHosts.size()]);
  }

  /** Places a job beside others, which hold {@code busy} slots of each site. */
  public static Placement deal(JobSpec spec, List<PoolHost> poolHosts, int[] busy)
      throws JobException {
    HostMapper dealer = new HostMapper(spec.layout(), poolHosts, busy);
    int[] sizes = new int[spec.apps().size()];
    for (int app = 0; app < sizes.length; app++) {
      int before = dealer.dealt;
      dealer.deal(spec.apps().get(app));
      sizes[app] = dealer.dealt - before;
    }
    return dealer.placement(sizes);
  }

  /** How many ranks a host has room for, where its entry does not say. */
  public static int slots(Layout layout, Topology topology) {
    int units =
        layout.cpus().isEmpty() ? topology.parts(layout.unit()).size() : layout.cpus().size();
    return Math.min(units, topology.quota());
  }

  private void deal(App app) throws JobException {
    if (!layout.seats().isEmpty()) {
      seat(app);
    } else if (mapping.spread() == Mapping.Spread.CYCLE) {
      cycle(app, offers(app));
    } else {
      List<Offer> offers = merged(offers(app));
      int[] counts = count(offers, size(app, offers));
      int[] turns =
          turns(offers, layout.ranking() == Ranking.NODE, layout.ranking() == Ranking.SPAN);
      rotate(
          counts,
          turns,
          siteOfRank.length - dealt,
          (offer, ranks) -> give(offers.get(offer).site(), ranks));
    }
  }

  private void seat(App app) throws JobException {
    int size = app.ranks().orElse(Math.max(1, layout.seats().size() - dealt));
    if (size > layout.seats().size() - dealt) {
      throw new JobException("the rankfile has no place for rank " + layout.seats().size());
    }
    grow(size);
    for (Seat seat : layout.seats().subList(dealt, dealt + size)) {
      give(site(seat.host()), 1);
    }
  }

  /** A later program goes on where the one before it stopped. */
  private void cycle(App app, List<Offer> offers) throws JobException {
    long round = 0;
    for (Offer offer : offers) {
      round += offer.slots();
    }
    int size = size(app, offers);
    if (round == 0 || (isStrict() && size > free(merged(offers)))) {
      throw tooFewSlots(merged(offers), size);
    }
    long skip = dealt % round;
    for (int next = 0; dealt < siteOfRank.length; next = (next + 1) % offers.size()) {
      Offer offer = offers.get(next);
      give(offer.site(), Math.clamp(offer.slots() - skip, 0, siteOfRank.length - dealt));
      skip = Math.max(0, skip - offer.slots());
    }
    for (Offer offer : merged(offers)) {
      if (offer.slots() > 0 && taken[offer.site()] > offer.max()) {
        throw new JobException(
            poolHosts.get(offer.site()).name()
                + " would get "
                + taken[offer.site()]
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
    // Dealt by host, a job that overflows is spread evenly and slots no longer count.
    Arrays.setAll(room, offer -> rotates && size > free ? 0 : free(offers.get(offer)));
    Turn add = (offer, ranks) -> counts[offer] += ranks;
    int left =
        rotate(room, turns(offers, rotates, mapping.spread() == Mapping.Spread.SPAN), size, add);
    Arrays.setAll(
        room, offer -> offers.get(offer).max() - taken[offers.get(offer).site()] - counts[offer]);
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
    long size =
        app.ranks().isPresent() ? app.ranks().getAsInt() : Math.max(1, free(merged(offers)));
    grow(size);
    return (int) size;
  }

  private List<Offer> offers(App app) throws JobException {
    List<Offer> offers = new ArrayList<>();
    for (HostEntry entry : app.hosts()) {
      offers.add(offer(site(entry.name()), entry));
    }
    for (int site = 0; app.hosts().isEmpty() && site < poolHosts.size(); site++) {
      offers.add(offer(site, poolHosts.get(site).entry()));
    }
    for (Offer offer : merged(offers)) {
      slotsOffered[offer.site()] = Math.max(slotsOffered[offer.site()], offer.slots());
    }
    return offers;
  }

  private Offer offer(int site, HostEntry entry) {
    Topology topology = poolHosts.get(site).topology();
    int own = slots(layout, topology);
    int slots = entry.slots().orElse(poolHosts.get(site).entry().slots().orElse(own));
    int max = entry.maxSlots().orElse(slots == 0 ? 0 : MAX_RANKS);
    int parts = topology.parts(mapping.level().orElse(Level.NODE)).size();
    if (mapping.perPart() > 0) {
      long wanted = (long) mapping.perPart() * parts;
      slots = (int) Math.min(wanted, isStrict() ? slots : MAX_RANKS);
    } else if (mapping.cpusPerRank() > 1) {
      slots = Math.min(slots, own / mapping.cpusPerRank());
    }
    return new Offer(site, Math.min(slots, max), max, parts);
  }

  /** One offer for each host, in the order of their first mention. */
  private List<Offer> merged(List<Offer> offers) {
    List<Offer> merged = new ArrayList<>();
    int[] place = new int[poolHosts.size()];
    for (Offer offer : offers) {
      if (place[offer.site()] == 0) {
        merged.add(offer);
        place[offer.site()] = merged.size();
      } else if (mapping.perPart() == 0) {
        Offer first = merged.get(place[offer.site()] - 1);
        int slots = Math.min(first.slots() + offer.slots(), MAX_RANKS);
        merged.set(
            place[offer.site()] - 1,
            new Offer(
                offer.site(),
                slots,
                Math.min(first.max() + offer.max(), MAX_RANKS),
                offer.parts()));
      }
    }
    return merged;
  }

  private int site(String name) throws JobException {
    Integer site = byName.get(name);
    if (site == null) {
      throw new JobException("the pool has no host " + RawText.quoted(name));
    }
    return site;
  }

  private int free(Offer offer) {
    return Math.max(0, offer.slots() - (mapping.perPart() > 0 ? 0 : taken[offer.site()]));
  }

  private long free(List<Offer> offers) {
    long free = 0;
    for (Offer offer : offers) {
      free += free(offer);
    }
    return free;
  }

  private boolean isStrict() {
    return layout.oversubscription() == Layout.Oversubscription.FORBIDDEN;
  }

  private JobException tooFewSlots(List<Offer> offers, int size) {
    return new JobException(
        SlotShortage.explain(
            layout,
            offers.stream().map(offer -> poolHosts.get(offer.site())).toList(),
            size,
            free(offers)));
  }

  private void grow(long ranks) throws JobException {
    if (dealt + ranks > MAX_RANKS) {
      throw new JobException(
          (dealt + ranks) + " ranks are more than the " + MAX_RANKS + " that a job may have");
    }
    siteOfRank = Arrays.copyOf(siteOfRank, dealt + (int) ranks);
  }

  private void give(int site, int ranks) {
    Arrays.fill(siteOfRank, dealt, dealt + ranks, site);
    dealt += ranks;
    taken[site] += ranks;
  }

  /** Only the hosts that got a rank belong to the job, in the order of their lowest. */
  private Placement placement(int[] sizes) {
    List<Placement.Stop> stops = new ArrayList<>();
    int[] index = new int[poolHosts.size()];
    for (int rank = 0; rank < dealt; rank++) {
      int site = siteOfRank[rank];
      if (index[site] == 0) {
        stops.add(new Placement.Stop(poolHosts.get(site).name(), poolHosts.get(site).node()));
        index[site] = stops.size();
      }
      siteOfRank[rank] = index[site] - 1;
    }
    long slots = 0;
    for (int offered : slotsOffered) {
      slots += offered;
    }
    return new Placement(
        stops, siteOfRank, sizes, layout.universe().orElse(Math.clamp(slots, dealt, MAX_RANKS)));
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
