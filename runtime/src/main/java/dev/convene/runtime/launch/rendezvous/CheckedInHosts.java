package dev.convene.runtime.launch.rendezvous;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.launch.link.CheckIn;
import dev.convene.runtime.plan.hosts.Hosts;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that have checked in at a rendezvous, and the answer to each. It does no I/O, and only
 * one thread may call it at a time.
 *
 * <ol>
 *   <li>For a job, it gathers hosts until it {@link #isComplete}. One that stops checking in loses
 *       its place. For a pool, it skips this step.
 *   <li>From {@link #close} on, a newcomer is passed to the pool, which takes it unless a host of
 *       its name is up. A job takes only a host with the name and index of one of its own.
 *   <li>From {@link #end} on, every host gets the last status.
 * </ol>
 */
public final class CheckedInHosts {
  /** A host pauses for this long times the number of hosts, so that the Head's work is bounded. */
  private static final long PAUSE_MILLIS_PER_HOST = 2;

  private static final Duration MIN_PAUSE = Duration.ofMillis(250);

  /** A live host may check in this much later than its pause says. */
  private static final Duration DELAY = Duration.ofSeconds(2);

  private static final int MAX_SHOWN = 100;

  /** A host's process, and what is known of it. */
  private static final class Place {
    final CheckIn host;
    long heard;

    /** Whether it still expects a parent or an answer. */
    boolean waiting = true;

    /** Whether it was told that it has no place, so that its next call is a new attempt. */
    boolean dismissed;

    CheckIn.@Nullable Answer answer;

    Place(CheckIn host, long heard) {
      this.host = host;
      this.heard = heard;
    }
  }

  private final String own;
  private final CheckIn.Purpose purpose;
  private final Duration hostTimeout;
  private final LongSupplier nanos;
  private final Consumer<CheckIn> pool;
  private final Duration pause;

  /** By name in lower case. The Head's own host has none. */
  private final Map<String, Place> places = new HashMap<>();

  private boolean gathering;
  private CheckIn.@Nullable Refused end;

  /**
   * @param own the name of the Head's host
   * @param purpose what the Head's own command line asks for
   * @param pool adds a newcomer to the pool, and later calls {@link #added}
   */
  public CheckedInHosts(
      String own,
      CheckIn.Purpose purpose,
      Duration hostTimeout,
      LongSupplier nanos,
      Consumer<CheckIn> pool) {
    this.own = own;
    this.purpose = purpose;
    this.hostTimeout = hostTimeout;
    this.nanos = nanos;
    this.pool = pool;
    gathering = purpose instanceof CheckIn.ForJob;
    pause = Duration.ofMillis(Math.max(MIN_PAUSE.toMillis(), PAUSE_MILLIS_PER_HOST * hostCount()));
  }

  public CheckIn.Answer checkIn(CheckIn host) {
    Optional<String> mistake = mistake(host);
    if (mistake.isPresent()) {
      return refused(mistake.get());
    }
    Place place = places.get(key(host.name()));
    if (place != null && place.host.address().id() == host.address().id() && !place.dismissed) {
      place.heard = nanos.getAsLong();
      CheckIn.Answer last = end == null ? place.answer : end;
      place.dismissed = last != null;
      place.waiting &= last == null;
      return last == null ? new CheckIn.Wait(pause) : last;
    }
    return end != null ? end : gathering ? gather(host) : admit(host, place);
  }

  /** Whether all hosts are there, and each has been heard of just now. */
  public boolean isComplete() {
    return places.size() + 1 == hostCount() && places.values().stream().allMatch(this::isFresh);
  }

  /** Ends the gathering, and returns the hosts that have checked in. */
  public List<CheckIn> close() {
    gathering = false;
    return places.values().stream().map(place -> place.host).toList();
  }

  /** A job's hosts with the Head's: by index, or else the Head's first and the others by name. */
  public List<String> names() {
    Map<String, Integer> order = new HashMap<>(Map.of(own, index(purpose).orElse(-1)));
    for (Place place : places.values()) {
      order.put(place.host.name(), index(place.host.purpose()).orElse(0));
    }
    return order.keySet().stream()
        .sorted(
            Comparator.<String>comparingInt(name -> order.getOrDefault(name, 0))
                .thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  /** Counts the hosts that are missing, and names those that are present. */
  public String shortage() {
    places.values().removeIf(place -> !isFresh(place));
    List<String> present = names();
    int missing = hostCount() - present.size();
    String text =
        missing + " of " + hostCount() + " hosts " + (missing == 1 ? "is" : "are") + " missing";
    if (index(purpose).isPresent()) {
      boolean[] taken = new boolean[hostCount()];
      taken[index(purpose).getAsInt()] = true;
      places.values().forEach(place -> taken[index(place.host.purpose()).getAsInt()] = true);
      List<String> free =
          IntStream.range(0, taken.length)
              .filter(at -> !taken[at])
              .mapToObj(String::valueOf)
              .toList();
      text += " (index " + Hosts.listed(free, MAX_SHOWN) + ")";
    }
    return text + "; present: " + Hosts.listed(present, MAX_SHOWN);
  }

  /** These hosts, which were gathered, are in the tree. */
  public void linked(List<CheckIn> hosts) {
    hosts.forEach(host -> placeOf(host).ifPresent(place -> place.waiting = false));
  }

  /** The pool has dealt with a newcomer. */
  public void added(CheckIn host, Growth growth) {
    placeOf(host)
        .ifPresent(
            place -> {
              if (!growth.joined().isEmpty()) {
                place.waiting = false;
              } else if (growth.failures().isEmpty()) {
                place.answer = nameTaken(host);
              } else {
                place.answer = refused(growth.failures().getFirst());
              }
            });
  }

  public void end(int status, String reason) {
    end = new CheckIn.Refused(status, reason);
  }

  public boolean hasEnded() {
    return end != null;
  }

  /** Whether a live host is about to check in again. */
  public boolean expectsCalls() {
    return places.values().stream().anyMatch(place -> place.waiting && isFresh(place));
  }

  /** The entry under which a newcomer joins the pool. */
  public static HostEntry entryOf(CheckIn host) {
    HostEntry entry = HostEntry.of(host.name());
    return host.purpose() instanceof CheckIn.ForPool joiner && joiner.slots().isPresent()
        ? entry.slots(joiner.slots().getAsInt())
        : entry;
  }

  /** Why a host can never be taken, whatever the others do. */
  private Optional<String> mistake(CheckIn host) {
    String it = "host " + host.name();
    if (purpose instanceof CheckIn.ForPool ours) {
      String name = RawText.quoted(ours.name().orElseThrow());
      if (!(host.purpose() instanceof CheckIn.ForPool wanted)) {
        return Optional.of(
            it
                + " has come for a job, but the Head is the pool "
                + name
                + "; see convene pool join");
      }
      return wanted
          .name()
          .filter(other -> !wanted.name().equals(ours.name()))
          .map(
              other ->
                  it + " asks for the pool " + RawText.quoted(other) + ", but this is " + name);
    }
    OptionalInt index = index(host.purpose());
    if (!(host.purpose() instanceof CheckIn.ForJob wanted)) {
      return Optional.of(it + " asks for a pool, but the Head on " + own + " runs a single job");
    } else if (wanted.hostCount() != hostCount()) {
      return Optional.of(
          "%s has --host-count %d, but the Head on %s has %d"
              .formatted(it, wanted.hostCount(), own, hostCount()));
    } else if (index.isPresent() != index(purpose).isPresent() || index.orElse(0) >= hostCount()) {
      return Optional.of(
          "only one of "
              + it
              + " and the Head on "
              + own
              + " has a --host-index; give it to all or none");
    } else if (Hosts.isOwn(host.name(), own)) {
      return Optional.of(it + " has a name of the Head's own host; each host needs another");
    } else if (index.isPresent() && index.equals(index(purpose))) {
      return Optional.of(
          it + " has the index " + index.getAsInt() + ", as the Head on " + own + " has");
    }
    return Optional.empty();
  }

  private CheckIn.Answer gather(CheckIn host) {
    places.values().removeIf(place -> isSilentFor(place, hostTimeout.plus(pause)));
    Optional<String> rival = indexRival(host);
    if (places.containsKey(key(host.name()))) {
      return nameTaken(host);
    } else if (rival.isPresent() || places.size() + 1 >= hostCount()) {
      return taken(rival.orElseGet(() -> tooMany(host)));
    }
    places.put(key(host.name()), new Place(host, nanos.getAsLong()));
    return new CheckIn.Wait(pause);
  }

  private CheckIn.Answer admit(CheckIn host, @Nullable Place former) {
    if (purpose instanceof CheckIn.ForJob
        && (former == null || !former.host.purpose().equals(host.purpose()))) {
      return refused(indexRival(host).orElseGet(() -> tooMany(host)));
    } else if (former != null && former.waiting && former.answer == null && isFresh(former)) {
      return nameTaken(host);
    }
    places.put(key(host.name()), new Place(host, nanos.getAsLong()));
    pool.accept(host);
    return new CheckIn.Wait(pause);
  }

  private Optional<String> indexRival(CheckIn host) {
    OptionalInt index = index(host.purpose());
    return places.values().stream()
        .filter(place -> index.isPresent() && index.equals(index(place.host.purpose())))
        .findFirst()
        .map(
            place ->
                "host %s has the index %d, as host %s has"
                    .formatted(host.name(), index.getAsInt(), place.host.name()));
  }

  private String tooMany(CheckIn host) {
    return "host %s is one too many for --host-count %d; the job has %s"
        .formatted(host.name(), hostCount(), Hosts.listed(names(), MAX_SHOWN));
  }

  private CheckIn.Answer nameTaken(CheckIn host) {
    return taken("a host named " + host.name() + " is there already");
  }

  private CheckIn.Answer taken(String reason) {
    return new CheckIn.Taken(reason, hostTimeout.plus(pause).plus(DELAY));
  }

  private static CheckIn.Answer refused(String reason) {
    return new CheckIn.Refused(Failure.CANNOT, reason);
  }

  private Optional<Place> placeOf(CheckIn host) {
    return Optional.ofNullable(places.get(key(host.name())))
        .filter(place -> place.host.equals(host));
  }

  private boolean isFresh(Place place) {
    return !isSilentFor(place, pause.plus(DELAY));
  }

  private boolean isSilentFor(Place place, Duration time) {
    return nanos.getAsLong() - place.heard > time.toNanos();
  }

  private int hostCount() {
    return purpose instanceof CheckIn.ForJob job ? job.hostCount() : 0;
  }

  private static OptionalInt index(CheckIn.Purpose purpose) {
    return purpose instanceof CheckIn.ForJob job ? job.index() : OptionalInt.empty();
  }

  private static String key(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
