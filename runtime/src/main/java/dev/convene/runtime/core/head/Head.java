package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.PoolHost;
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
  public record Config(
      Tree tree,
      Map<Integer, HostEntry> hosts,
      boolean shared,
      Consumer<String> notices,
      Consumer<Failure> broken) {}

  private record Entry(JobFamily family, RunningJob run) {}

  private final Clock clock;
  private final Config config;
  private final LaunchFactory launchFactory;

  private final Consumer<Message> root;
  private final SlotLedger ledger = new SlotLedger();
  private final JobQueue queue;
  private final Map<Integer, JobFamily> families = new LinkedHashMap<>();
  private final List<JobFamily> awaitingHosts = new ArrayList<>();
  private final Map<Integer, Entry> jobs = new LinkedHashMap<>();
  private final JobNumbers numbers = new JobNumbers();
  private final List<Consumer<Optional<Failure>>> readyWatchers = new ArrayList<>();
  private @Nullable HeadRequestHandler requestHandler;
  private @Nullable Failure broken;
  private boolean ready;

  public Head(Clock clock, Config config, LaunchFactory launchFactory, Consumer<Message> root) {
    this.clock = clock;
    this.config = config;
    this.launchFactory = launchFactory;
    this.root = root;
    queue = new JobQueue(ledger, clock, this::launch);
  }

  /** Starts a job as soon as it can. Its result comes exactly once, when nothing of it is left. */
  public JobFamily submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done) {
    int id = numbers.take();
    JobFamily family = new JobFamily(id, spec, this, observer, done);
    families.put(id, family);
    if (!isShared()) {
      family.startClock();
    }
    admit(family);
    return family;
  }

  public PoolStatus status() {
    Map<Integer, PoolHost> up = new HashMap<>();
    ledger.hosts().forEach(host -> up.put(host.node(), host));
    List<PoolStatus.HostStatus> hosts = new ArrayList<>();
    config
        .hosts()
        .forEach(
            (node, entry) -> {
              PoolHost host = up.get(node);
              hosts.add(
                  new PoolStatus.HostStatus(
                      entry.name(),
                      host == null ? 0 : ledger.slots(host),
                      host == null ? 0 : ledger.busy(host),
                      host == null));
            });
    return new PoolStatus(hosts, families.values().stream().flatMap(JobFamily::status).toList());
  }

  /** The orders of the jobs that have been launched and have not ended. */
  public List<Message.Launch> launched() {
    return jobs().map(RunningJob::launch).toList();
  }

  /** What PMIx calls a job. Any thread may ask. */
  public String nameOf(int job) {
    return launchFactory.nameOf(job);
  }

  /** The way into a job that has been launched. */
  public JobInspector inspector(int job) throws JobException {
    Entry entry = jobs.get(job);
    if (entry == null) {
      throw new JobException(
          families.containsKey(job)
              ? "the job has no ranks now: it waits for slots, or for the jobs that it spawned"
              : "the job has ended");
    }
    return entry.run().inspector();
  }

  /** The family of a job, which may still wait for slots. */
  public JobFamily family(int job) throws JobException {
    JobFamily family = jobs.containsKey(job) ? jobs.get(job).family() : families.get(job);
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
    } else if (message instanceof Message.RequestToHead request) {
      requestHandler = requestHandler == null ? new HeadRequestHandler(this) : requestHandler;
      requestHandler.hear(request);
    } else if (message instanceof Message.Ready up) {
      config
          .hosts()
          .forEach(
              (node, entry) ->
                  ledger.add(
                      new PoolHost(entry, node, requireNonNull(up.hosts().get(node)).topology())));
      ready = true;
      readmit();
    } else if (message instanceof Message.Lost lost) {
      lost(lost);
    } else if (message instanceof Message.PoolNotice notice) {
      config.notices().accept(notice.text());
    }
  }

  Clock clock() {
    return clock;
  }

  boolean isShared() {
    return config.shared();
  }

  SlotLedger ledger() {
    return ledger;
  }

  void send(Message message) {
    root.accept(message);
  }

  /** The jobs that have been launched and have not ended. */
  Stream<RunningJob> jobs() {
    return jobs.values().stream().map(Entry::run);
  }

  Optional<RunningJob> job(String name) {
    return Optional.ofNullable(jobs.get(Ranges.number(name.substring(name.lastIndexOf('@') + 1))))
        .map(Entry::run)
        .filter(run -> run.launch().name().equals(name));
  }

  JobFamily familyOf(RunningJob run) {
    return requireNonNull(jobs.get(run.id())).family();
  }

  /** The order that starts a job under a new number. */
  Message.Launch newLaunch(JobSpec spec, SlotLedger.Reservation reservation) throws JobException {
    int id = numbers.take();
    try {
      return newLaunch(id, spec, reservation);
    } catch (JobException e) {
      numbers.release(id);
      throw e;
    }
  }

  void launched(JobFamily family, RunningJob run) {
    jobs.put(run.id(), new Entry(family, run));
    requestHandler =
        requestHandler == null && run.launch().spec().has(Feature.DAEMONS)
            ? new HeadRequestHandler(this)
            : requestHandler;
    ledger.hold(run.launch());
  }

  void exited(RunningJob run, RankSet ranks) {
    if (requestHandler != null) {
      requestHandler.exited(run, ranks);
    }
  }

  void ranksEnded(RunningJob run) {
    ledger.release(run.launch());
    if (requestHandler != null) {
      requestHandler.vacated(run);
    }
    queue.advance();
  }

  void ended(RunningJob run) {
    jobs.remove(run.id());
    if (!families.containsKey(run.id())) {
      numbers.release(run.id());
    }
  }

  void ended(JobFamily family) {
    families.remove(family.id());
    numbers.release(family.id());
    awaitingHosts.remove(family);
    queue.remove(family);
    if (requestHandler != null) {
      requestHandler.ended(family);
    }
    // It may have been holding up the queue.
    clock.soon(queue::advance);
  }

  /** The jobs that had ranks there hear of it from the Node above. */
  private void lost(Message.Lost lost) {
    ledger.removeIf(node -> config.tree().covers(lost.node(), node));
    if (ledger.hosts().isEmpty() && broken == null) {
      broken = new Failure.HostLost(lost.reason());
      config.broken().accept(broken);
    } else if (isShared() && broken == null) {
      config.notices().accept(lost.reason() + "\nthe pool goes on with its other hosts");
    }
    readmit();
  }

  private void readmit() {
    List<JobFamily> waiting = new ArrayList<>(queue.clear());
    waiting.addAll(awaitingHosts);
    awaitingHosts.clear();
    waiting.forEach(this::admit);
    List.copyOf(readyWatchers).forEach(watcher -> watcher.accept(Optional.ofNullable(broken)));
    readyWatchers.clear();
  }

  private void admit(JobFamily family) {
    try {
      if (broken != null) {
        throw new JobException(broken);
      } else if (family.id() == JobNumbers.NONE) {
        throw JobNumbers.exhausted();
      } else if (!ready) {
        awaitingHosts.add(family);
      } else if (isShared() && !family.spec().has(Feature.DAEMONS)) {
        queue.add(
            family,
            SpawnedSpecs.onPool(family.spec(), ledger.hosts(), ledger.hosts().getFirst().name()));
        family.accept();
        queue.advance();
      } else {
        launch(
            family,
            family.spec(),
            new SlotLedger.Reservation(ledger.alone(family.spec()), Map.of()));
      }
    } catch (JobException e) {
      family.refuse(e.failure());
    }
  }

  private void launch(JobFamily family, JobSpec spec, SlotLedger.Reservation reservation) {
    try {
      family.launch(newLaunch(family.id(), spec, reservation));
    } catch (JobException e) {
      family.refuse(e.failure());
    }
  }

  private Message.Launch newLaunch(int id, JobSpec spec, SlotLedger.Reservation reservation)
      throws JobException {
    if (id == JobNumbers.NONE) {
      throw JobNumbers.exhausted();
    }
    return launchFactory
        .create(id, spec, reservation.placement(), config.hosts().size())
        .reserving(reservation.reserved());
  }
}
