package dev.convene.runtime.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.placement.Site;
import dev.convene.runtime.platform.Clock;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pool's hosts and jobs. */
public final class Head {
  /**
   * What a pool is.
   *
   * @param hosts those that run ranks, in the user's order, by the numbers of their Nodes
   * @param shared whether it is for many jobs, which wait for its slots, or is one job's own
   * @param remarks hears of hosts that are late or lost
   * @param broken hears that it can run no more jobs
   */
  public record Charter(
      Tree tree,
      Map<Integer, HostEntry> hosts,
      boolean shared,
      Consumer<String> remarks,
      Consumer<Failure> broken) {}

  private record Entry(Family family, JobRun run) {}

  private final Clock clock;
  private final Charter charter;
  private final Launches launches;

  private final Consumer<Message> root;
  private final Ledger ledger = new Ledger();
  private final Backlog backlog;
  private final Map<Integer, Family> families = new LinkedHashMap<>();
  private final List<Family> early = new ArrayList<>();
  private final Map<Integer, Entry> jobs = new LinkedHashMap<>();
  private final JobNumbers numbers = new JobNumbers();
  private final List<Consumer<Optional<Failure>>> readyWatchers = new ArrayList<>();
  private @Nullable Court court;
  private @Nullable Failure broken;
  private boolean ready;

  public Head(Clock clock, Charter charter, Launches launches, Consumer<Message> root) {
    this.clock = clock;
    this.charter = charter;
    this.launches = launches;
    this.root = root;
    backlog = new Backlog(ledger, clock, this::launch);
  }

  /** Starts a job as soon as it can. Its result comes exactly once, when nothing of it is left. */
  public Family submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done) {
    int id = numbers.take();
    Family family = new Family(id, spec, this, observer, done);
    families.put(id, family);
    if (!isShared()) {
      family.startClock();
    }
    admit(family);
    return family;
  }

  public PoolStatus status() {
    Map<Integer, Site> up = new HashMap<>();
    ledger.sites().forEach(site -> up.put(site.node(), site));
    List<PoolStatus.HostStatus> hosts = new ArrayList<>();
    charter
        .hosts()
        .forEach(
            (node, entry) -> {
              Site site = up.get(node);
              hosts.add(
                  new PoolStatus.HostStatus(
                      entry.name(),
                      site == null ? 0 : ledger.slots(site),
                      site == null ? 0 : ledger.busy(site),
                      site == null));
            });
    return new PoolStatus(hosts, families.values().stream().flatMap(Family::status).toList());
  }

  /** The orders of the jobs that have been launched and have not ended. */
  public List<Message.Launch> launched() {
    return jobs().map(JobRun::launch).toList();
  }

  /** What PMIx calls a job. Any thread may ask. */
  public String nameOf(int job) {
    return launches.nameOf(job);
  }

  /** The way into a job that has been launched. */
  public Onlookers onlookers(int job) throws JobException {
    Entry entry = jobs.get(job);
    if (entry == null) {
      throw new JobException(
          families.containsKey(job)
              ? "the job has no ranks now: it waits for slots, or for the jobs that it spawned"
              : "the job has ended");
    }
    return entry.run().onlookers();
  }

  /** The family of a job, which may still wait for slots. */
  public Family family(int job) throws JobException {
    Family family = jobs.containsKey(job) ? jobs.get(job).family() : families.get(job);
    if (family == null) {
      throw new JobException("the job has ended");
    }
    return family;
  }

  /** Tells, once, that all hosts are up or why they never will be. */
  public void whenReady(Consumer<Optional<Failure>> watcher) {
    if (ready || broken != null) {
      watcher.accept(Optional.ofNullable(broken));
    } else {
      readyWatchers.add(watcher);
    }
  }

  public void receive(Message.Up message) {
    if (message instanceof Message.Report report && jobs.containsKey(report.job())) {
      jobs.get(report.job()).run().receive(report);
    } else if (message instanceof Message.Petition petition) {
      court = court == null ? new Court(this) : court;
      court.hear(petition);
    } else if (message instanceof Message.Ready up) {
      charter
          .hosts()
          .forEach(
              (node, entry) ->
                  ledger.add(
                      new Site(entry, node, requireNonNull(up.hosts().get(node)).topology())));
      ready = true;
      readmit();
    } else if (message instanceof Message.Lost lost) {
      lost(lost);
    } else if (message instanceof Message.Remark remark) {
      charter.remarks().accept(remark.text());
    }
  }

  Clock clock() {
    return clock;
  }

  boolean isShared() {
    return charter.shared();
  }

  Ledger ledger() {
    return ledger;
  }

  void send(Message message) {
    root.accept(message);
  }

  /** The jobs that have been launched and have not ended. */
  Stream<JobRun> jobs() {
    return jobs.values().stream().map(Entry::run);
  }

  Optional<JobRun> job(String name) {
    return Optional.ofNullable(jobs.get(Ranges.number(name.substring(name.lastIndexOf('@') + 1))))
        .map(Entry::run)
        .filter(run -> run.launch().name().equals(name));
  }

  Family familyOf(JobRun run) {
    return requireNonNull(jobs.get(run.id())).family();
  }

  /** The order that starts a job under a new number. */
  Message.Launch order(JobSpec spec, Ledger.Berth berth) throws JobException {
    int id = numbers.take();
    try {
      return order(id, spec, berth);
    } catch (JobException e) {
      numbers.release(id);
      throw e;
    }
  }

  void launched(Family family, JobRun run) {
    jobs.put(run.id(), new Entry(family, run));
    court = court == null && run.launch().spec().has(Feature.DAEMONS) ? new Court(this) : court;
    ledger.hold(run.launch());
  }

  void exited(JobRun run, RankSet ranks) {
    if (court != null) {
      court.exited(run, ranks);
    }
  }

  void vacated(JobRun run) {
    ledger.release(run.launch());
    if (court != null) {
      court.vacated(run);
    }
    backlog.advance();
  }

  void ended(JobRun run) {
    jobs.remove(run.id());
    if (!families.containsKey(run.id())) {
      numbers.release(run.id());
    }
  }

  void ended(Family family) {
    families.remove(family.id());
    numbers.release(family.id());
    early.remove(family);
    backlog.remove(family);
    if (court != null) {
      court.ended(family);
    }
    // It may have been holding up the queue.
    clock.soon(backlog::advance);
  }

  /** The jobs that had ranks there hear of it from the Node above. */
  private void lost(Message.Lost lost) {
    ledger.removeIf(node -> charter.tree().covers(lost.node(), node));
    if (ledger.sites().isEmpty() && broken == null) {
      broken = new Failure.HostLost(lost.reason());
      charter.broken().accept(broken);
    } else if (isShared() && broken == null) {
      charter.remarks().accept(lost.reason() + "\nthe pool goes on with its other hosts");
    }
    readmit();
  }

  private void readmit() {
    List<Family> waiting = new ArrayList<>(backlog.clear());
    waiting.addAll(early);
    early.clear();
    waiting.forEach(this::admit);
    List.copyOf(readyWatchers).forEach(watcher -> watcher.accept(Optional.ofNullable(broken)));
    readyWatchers.clear();
  }

  private void admit(Family family) {
    try {
      if (broken != null) {
        throw new JobException(broken);
      } else if (family.id() == JobNumbers.NONE) {
        throw JobNumbers.exhausted();
      } else if (!ready) {
        early.add(family);
      } else if (isShared() && !family.spec().has(Feature.DAEMONS)) {
        backlog.add(
            family,
            Spawning.onPool(family.spec(), ledger.sites(), ledger.sites().getFirst().name()));
        family.accept();
        backlog.advance();
      } else {
        launch(family, family.spec(), new Ledger.Berth(ledger.alone(family.spec()), Map.of()));
      }
    } catch (JobException e) {
      family.refuse(e.failure());
    }
  }

  private void launch(Family family, JobSpec spec, Ledger.Berth berth) {
    try {
      family.launch(order(family.id(), spec, berth));
    } catch (JobException e) {
      family.refuse(e.failure());
    }
  }

  private Message.Launch order(int id, JobSpec spec, Ledger.Berth berth) throws JobException {
    if (id == JobNumbers.NONE) {
      throw JobNumbers.exhausted();
    }
    return launches
        .order(id, spec, berth.placement(), charter.hosts().size())
        .reserving(berth.reserved());
  }
}
