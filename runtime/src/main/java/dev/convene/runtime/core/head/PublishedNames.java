package dev.convene.runtime.core.head;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.exchange.Quota;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A pool's published names, for all three protocols, and the lookups that wait for them. */
final class PublishedNames {
  private static final long LIMIT = 64L << 20;
  private static final int MAX_NAMES_REPORTED = 3;

  /** A rank that sends a request, with its Node and its family. */
  record Requester(Proc proc, int node, JobFamily family) {
    /** Tells the user of the rank's job. */
    void notice(String text) {
      family.observer().notice(text);
    }
  }

  private static final class Entry {
    final Proc owner;
    final int node;
    final int family;
    final String name;
    final Value value;
    final Range range;
    final Persistence persistence;

    /** Whether the owner's job has ended. */
    boolean orphaned;

    Entry(Requester requester, String name, Value value, HeadRequest.Publish request) {
      owner = requester.proc();
      node = requester.node();
      family = requester.family().id();
      this.name = name;
      this.value = value;
      range = request.range();
      persistence = request.persistence();
    }

    /** The owner and the requester must each be within the other's range. */
    boolean isVisibleTo(Requester requester, Range asked) {
      return isWithin(requester, range) && isWithin(requester, asked);
    }

    private boolean isWithin(Requester requester, Range reach) {
      return switch (reach) {
        case PROCESS -> owner.equals(requester.proc());
        case HOST -> node == requester.node();
        case JOB -> owner.job().equals(requester.proc().job());
        case SESSION, GLOBAL, LISTED, LAUNCHER -> true;
      };
    }

    long weight() {
      return Quota.growth(Map.of(), Map.of(name, value));
    }
  }

  private record WaitingLookup(
      Requester requester,
      HeadRequest.Lookup lookup,
      Consumer<HeadRequest.Reply> answer,
      List<Clock.Timer> timers) {}

  private final Clock clock;
  private final boolean shared;
  private final Map<String, List<Entry>> entries = new HashMap<>();
  private final Map<String, Set<Entry>> byJob = new HashMap<>();
  private final Map<Integer, Set<Entry>> unread = new HashMap<>();
  private final List<WaitingLookup> waiters = new ArrayList<>();
  private final Set<String> missed = new LinkedHashSet<>();
  private final MemoryBudget.Account memory;
  private final String shortage;

  PublishedNames(Clock clock, Head.Config config) {
    this.clock = clock;
    shared = config.shared();
    memory = config.memory().account();
    shortage = config.memory().shortage(config.host());
  }

  /**
   * Publishes all the names, or none. A name that lasts until its first read may be published
   * again, and queues up. A name whose job has ended is replaced.
   */
  Status publish(Requester requester, HeadRequest.Publish publish) {
    List<Entry> duplicates =
        publish.names().keySet().stream()
            .flatMap(this::withName)
            .filter(
                entry ->
                    entry.range == publish.range()
                        && entry.isVisibleTo(requester, publish.range())
                        && entry.persistence != Persistence.FIRST_READ)
            .toList();
    long growth = Quota.growth(Map.of(), publish.names());
    boolean overLimit = memory.held() + growth > LIMIT;
    if (duplicates.stream().anyMatch(entry -> !entry.orphaned)) {
      return Status.DUPLICATE;
    } else if (overLimit || !memory.tryTake(growth)) {
      String why = overLimit ? "a pool keeps " + (LIMIT >> 20) + " MiB of them" : shortage;
      requester.notice("refused names from rank " + requester.proc().rank() + ": " + why);
      return Status.OUT_OF_RESOURCE;
    }
    duplicates.forEach(this::remove);
    publish.names().forEach((name, value) -> add(new Entry(requester, name, value, publish)));
    for (WaitingLookup waiter : List.copyOf(waiters)) {
      if (find(waiter.requester(), waiter.lookup()).size() >= waiter.lookup().awaited()) {
        stopWaiting(waiter);
        waiter.answer().accept(take(waiter.requester(), waiter.lookup()));
      }
    }
    return Status.SUCCESS;
  }

  void lookup(Requester requester, HeadRequest.Lookup lookup, Consumer<HeadRequest.Reply> answer) {
    if (find(requester, lookup).size() >= lookup.awaited()) {
      answer.accept(take(requester, lookup));
      return;
    }
    WaitingLookup waiter = new WaitingLookup(requester, lookup, answer, new ArrayList<>());
    waiters.add(waiter);
    Duration stallAfter = requester.family().spec().patience().stallAfter();
    waiter
        .timers()
        .add(clock.after(stallAfter, () -> report(requester, lookup.names(), stallAfter)));
    if (lookup.limit().isPresent()) {
      waiter.timers().add(clock.after(lookup.limit().get(), () -> timeOut(waiter)));
    }
  }

  /** Any rank of the job that published a name may unpublish it. */
  Status unpublish(Requester requester, List<String> names) {
    Stream<Entry> own = ofJob(requester.proc().job()).stream();
    List<Entry> gone =
        own.filter(
                entry ->
                    names.isEmpty()
                        ? entry.owner.equals(requester.proc())
                        : names.contains(entry.name))
            .toList();
    gone.forEach(this::remove);
    return gone.isEmpty() && !names.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS;
  }

  void exited(String job, RankSet ranks) {
    Predicate<Proc> ended = proc -> proc.job().equals(job) && ranks.contains(proc.rank());
    ofJob(job).stream()
        .filter(entry -> entry.persistence == Persistence.PROCESS && ended.test(entry.owner))
        .forEach(this::remove);
    List.copyOf(waiters).stream()
        .filter(waiter -> ended.test(waiter.requester().proc()))
        .forEach(this::stopWaiting);
  }

  void ranksEnded(String job) {
    for (Entry entry : ofJob(job)) {
      entry.orphaned = true;
      if (entry.persistence == Persistence.PROCESS || entry.persistence == Persistence.JOB) {
        remove(entry);
      }
    }
    byJob.remove(job);
    List.copyOf(waiters).stream()
        .filter(waiter -> waiter.requester().proc().job().equals(job))
        .forEach(this::stopWaiting);
  }

  /** The next attempt must not find a name of the last, however long that was meant to stay. */
  void restarting(SubmittedJob job) {
    entries.values().stream()
        .flatMap(List::stream)
        .filter(entry -> entry.family == job.id())
        .toList()
        .forEach(this::remove);
  }

  void ended(SubmittedJob job) {
    List.copyOf(unread.getOrDefault(job.id(), Set.of())).forEach(this::remove);
    unread.remove(job.id());
    if (!missed.isEmpty()) {
      job.observer()
          .notice("nobody published " + quoted(missed) + ", which the job looked up" + advice());
      missed.clear();
    }
  }

  private Stream<Entry> withName(String name) {
    return entries.getOrDefault(name, List.of()).stream();
  }

  private List<Entry> ofJob(String job) {
    return List.copyOf(byJob.getOrDefault(job, Set.of()));
  }

  private List<Entry> find(Requester requester, HeadRequest.Lookup lookup) {
    return lookup.names().stream()
        .flatMap(
            name ->
                withName(name)
                    .filter(entry -> entry.isVisibleTo(requester, lookup.range()))
                    .limit(1))
        .toList();
  }

  private HeadRequest.Reply take(Requester requester, HeadRequest.Lookup lookup) {
    List<Entry> found = find(requester, lookup);
    found.stream()
        .distinct()
        .filter(entry -> entry.persistence == Persistence.FIRST_READ)
        .forEach(this::remove);
    if (found.isEmpty()) {
      noteMissed(lookup.names());
    }
    return new HeadRequest.Reply(
        found.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS,
        found.stream().map(entry -> new Published(entry.owner, entry.name, entry.value)).toList());
  }

  private void add(Entry entry) {

    missed.remove(entry.name);
    entries.computeIfAbsent(entry.name, name -> new ArrayList<>()).add(entry);
    byJob.computeIfAbsent(entry.owner.job(), job -> new HashSet<>()).add(entry);
    if (entry.persistence == Persistence.FIRST_READ) {
      unread.computeIfAbsent(entry.family, family -> new HashSet<>()).add(entry);
    }
  }

  private void remove(Entry entry) {
    memory.give(entry.weight());
    entries.computeIfPresent(
        entry.name, (name, list) -> list.remove(entry) && list.isEmpty() ? null : list);
    byJob.getOrDefault(entry.owner.job(), new HashSet<>()).remove(entry);
    unread.getOrDefault(entry.family, new HashSet<>()).remove(entry);
  }

  private void stopWaiting(WaitingLookup waiter) {
    waiters.remove(waiter);
    waiter.timers().forEach(Clock.Timer::cancel);
  }

  /** In a job's own pool, a name that is never published is most often another job's. */
  private void noteMissed(List<String> names) {
    names.stream()
        .filter(name -> !shared && missed.size() < MAX_NAMES_REPORTED)
        .forEach(missed::add);
  }

  private void timeOut(WaitingLookup waiter) {
    stopWaiting(waiter);
    noteMissed(waiter.lookup().names());
    waiter.answer().accept(HeadRequest.Reply.of(Status.TIMEOUT));
  }

  private void report(Requester rank, List<String> names, Duration waited) {
    String who = "rank " + rank.proc().rank() + " has waited " + Times.format(waited);
    rank.notice(who + " for " + quoted(names) + " to be published" + advice());
  }

  private String advice() {
    return shared
        ? ""
        : "; separate jobs see each other's names only in one pool: 'convene pool start NAME', then run each with --pool NAME";
  }

  private static String quoted(Collection<String> names) {
    return names.stream().limit(MAX_NAMES_REPORTED).map(RawText::quoted).collect(joining(", "));
  }
}
