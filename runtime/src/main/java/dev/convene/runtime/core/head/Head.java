package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.JvmSettings;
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

/**
 * The owner of a pool's hosts and jobs. It talks only to the root Node.
 *
 * <p>The life of a job:
 *
 * <ol>
 *   <li>{@link #submit} makes its {@link SubmittedJob}, which waits until the {@link Membership}
 *       has settled. One that asks for GPUs or memory also waits for the {@link HardwareSearch}.
 *   <li>In a shared pool the job then waits in the {@link JobQueue} for slots. In a pool of its own
 *       it is placed at once.
 *   <li>Its {@link JobFamily} starts a {@link RunningJob}, which gets the job's reports. The {@link
 *       SlotLedger} holds its slots.
 *   <li>{@link #ranksEnded} gives the slots back as soon as no process is left, even if output
 *       still waits for its reader.
 *   <li>{@code ended} forgets the job, which then gives its result.
 * </ol>
 *
 * <p>Every submitted job gets exactly one result. When a host joins or leaves, the waiting jobs are
 * admitted again, and one that no longer fits is refused.
 *
 * <p>Caveats: a report for a job that has ended is dropped. The handler of ranks' requests is made
 * on first use, so that a plain launch does not load its classes.
 */
public final class Head {
  /**
   * The settings of a pool.
   *
   * @param hosts the first hosts that run ranks, in the user's order, by their Node numbers
   * @param shared whether the pool is for many jobs, which wait for its slots, or for one job
   * @param notices is told of hosts that are late or lost
   * @param broken is told when the pool can run no more jobs
   * @param host the name of the Head's own host
   * @param underSlurm whether the pool is in a Slurm job
   */
  public record Config(
      Membership.Linking linking,
      Map<Integer, HostEntry> hosts,
      boolean shared,
      Consumer<String> notices,
      Consumer<Failure> broken,
      String host,
      boolean underSlurm,
      MemoryBudget memory,
      PoolEvents events) {}

  private final Clock clock;
  private final Config config;
  private final LaunchFactory launchFactory;

  private final Consumer<Message> root;
  private final SlotLedger ledger = new SlotLedger();
  private final JobQueue queue;
  private final SlurmEnding slurmEnding;
  private final Map<Integer, SubmittedJob> submitted = new LinkedHashMap<>();
  private final List<SubmittedJob> awaitingHosts = new ArrayList<>();
  private final Map<Integer, RunningJob> jobs = new LinkedHashMap<>();
  private final Membership members;
  private final JobNumbers numbers = new JobNumbers();
  private final List<Consumer<Optional<Failure>>> readyWatchers = new ArrayList<>();
  private @Nullable HeadRequestHandler requestHandler;
  private @Nullable HardwareSearch hardwareSearch;
  private @Nullable Failure broken;

  public Head(Clock clock, Config config, LaunchFactory launchFactory, Consumer<Message> root) {
    this.clock = clock;
    this.config = config;
    this.launchFactory = launchFactory;
    this.root = root;
    queue = new JobQueue(ledger, clock, this::launch);
    slurmEnding = new SlurmEnding(clock, config.underSlurm());
    members = new Membership(this);
  }

  public Membership members() {
    return members;
  }

  /**
   * Starts a job as soon as it can. Its result comes exactly once, when no process of it is left.
   */
  public SubmittedJob submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done) {
    int id = numbers.take();
    SubmittedJob job = new SubmittedJob(id, spec, this, observer, done);
    submitted.put(id, job);
    config.events().submitted(id, spec);
    if (!isShared()) {
      job.startClock();
    }
    admit(job);
    return job;
  }

  public PoolSnapshot snapshot() {
    Map<Integer, String> names = new HashMap<>();
    for (SubmittedJob job : submitted.values()) {
      if (job.name().isPresent()) {
        names.put(job.id(), job.name().get());
      }
    }
    return new PoolSnapshot(
        members.status(),
        submitted.values().stream().flatMap(SubmittedJob::status).toList(),
        names);
  }

  /** The launch messages of the jobs that have been launched and have not ended. */
  public List<Message.Launch> launched() {
    return jobs().map(RunningJob::launch).toList();
  }

  /** A job's PMIx namespace. Any thread may call this. */
  public String nameOf(int job) {
    return launchFactory.nameOf(job);
  }

  /** The inspector of a job that has been launched. */
  public JobInspector inspector(int job) throws JobException {
    Optional<JobFamily> attempt =
        Optional.ofNullable(submitted.get(job)).flatMap(SubmittedJob::attempt);
    RunningJob run = jobs.get(attempt.isPresent() ? attempt.get().first().id() : job);
    if (run == null) {
      throw new JobException(
          submitted.containsKey(job)
              ? "the job has no ranks now: it waits for slots, for a restart, or for the jobs that it spawned"
              : "the job has ended");
    }
    return run.inspector();
  }

  /** The submitted job that has this number, or has spawned the job that has it. */
  public SubmittedJob submitted(int number) throws JobException {
    SubmittedJob job =
        jobs.containsKey(number) ? jobs.get(number).family().job() : submitted.get(number);
    if (job == null) {
      throw new JobException("the job has ended");
    }
    return job;
  }

  /**
   * Calls the watcher once: when the first hosts have started, or with the reason why the pool is
   * broken.
   */
  public void whenReady(Consumer<Optional<Failure>> watcher) {
    if (members.hasStarted() || broken != null) {
      watcher.accept(Optional.ofNullable(broken));
    } else {
      readyWatchers.add(watcher);
    }
  }

  /** Takes a message from the root Node. */
  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  public void receive(Message message) {
    if (message instanceof Message.Report report) {
      // A late report for a job that has ended is dropped.
      RunningJob run = jobs.get(report.job());
      if (run != null
          && report instanceof Message.Finished
          && members.hasOrphanedRanks(run.launch().placement())) {
        members.afterOrphanedRanks(run.launch().placement(), () -> run.receive(report));
      } else if (run != null) {
        run.receive(report);
      }
    } else if (message instanceof Message.RequestToHead request) {
      requestHandler().handle(request);

    } else if (message instanceof Message.HardwareFound found) {
      requireNonNull(hardwareSearch).found(found);
      if (hardwareSearch.isDone()) {
        readmit();
      }

    } else if (message instanceof Message.EndedBySlurm ended) {
      endedBySlurm(ended.signal());
    } else if (message instanceof Message.PoolNotice notice) {
      config.notices().accept(notice.text());
    } else if (!members.receive(message)) {
      throw message.unexpected();
    }
  }

  Clock clock() {
    return clock;
  }

  Config config() {
    return config;
  }

  boolean isShared() {
    return config.shared();
  }

  boolean isLost(String host) {
    return members.all().stream().anyMatch(each -> each.name().equals(host) && each.isGone());
  }

  SlurmEnding slurmEnding() {
    return slurmEnding;
  }

  SlotLedger ledger() {
    return ledger;
  }

  void send(Message message) {
    root.accept(message);
  }

  /** The jobs that have been launched and have not ended. */
  Stream<RunningJob> jobs() {
    return jobs.values().stream();
  }

  Optional<RunningJob> job(String name) {
    return Optional.ofNullable(jobs.get(Ranges.number(name.substring(name.lastIndexOf('@') + 1))))
        .filter(run -> run.launch().name().equals(name));
  }

  /** The launch message for a spawned job or a restart, under a new job number. */
  Message.Launch newLaunch(JobSpec spec, SlotLedger.Reservation reservation) throws JobException {
    int id = numbers.take();
    try {
      return newLaunch(id, spec, reservation);
    } catch (JobException e) {
      numbers.release(id);
      throw e;
    }
  }

  void launched(RunningJob run) {
    jobs.put(run.id(), run);
    members.launched();
    config.events().started(run.shownId(), run.launch().placement());
    if (run.launch().spec().has(Feature.DAEMONS)) {
      // The handler tells a debugger's daemons when their target ends.
      requestHandler();
    }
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
      requestHandler.ranksEnded(run);
    }
    members.ranksEnded();
    queue.advance();
  }

  void ended(RunningJob run) {
    jobs.remove(run.id());
    if (!submitted.containsKey(run.id())) {
      numbers.release(run.id());
    }
  }

  void restart(SubmittedJob job) {
    if (requestHandler != null) {
      requestHandler.restarting(job);
    }
    admit(job);
  }

  void ended(SubmittedJob job) {
    submitted.remove(job.id());
    numbers.release(job.id());
    awaitingHosts.remove(job);
    queue.remove(job);
    if (hardwareSearch != null) {
      hardwareSearch.forget(job);
    }
    if (requestHandler != null) {
      requestHandler.ended(job);
    }
    // The job may have been blocking the queue.
    clock.soon(queue::advance);
  }

  /** A host takes jobs from now on. */
  void hostIsUp(PoolHost host) {
    ledger.add(host);
    if (hardwareSearch != null) {
      hardwareSearch.ask(host.node());
    }
  }

  boolean isBroken() {
    return broken != null;
  }

  /** The pool can run no more jobs, because of a host. */
  void breakPool(String reason) {
    if (broken == null) {
      broken = slurmEnding.explain(new Failure.HostLost(reason));
      config.broken().accept(broken);
    }
  }

  /** Throws if all hosts that are left drain or still join. */
  void requireHost() throws JobException {
    if (ledger.hostCount() == 0) {
      throw new JobException("no host of the pool takes jobs now; see convene pool status");
    }
  }

  /**
   * A job in its own pool then has its ranks' status, as under srun. A shared pool's jobs count as
   * cancelled, since a rank that exits with 0 at the signal has not done its work.
   */
  private void endedBySlurm(Signal signal) {
    if (!slurmEnding.begin(signal)) {
      return;
    }
    config.notices().accept("Slurm has sent " + signal + " to the job");
    if (isShared() && broken == null) {
      broken = new Failure.Cancelled(signal);
      config.broken().accept(broken);
      readmit();
      for (SubmittedJob job : List.copyOf(submitted.values())) {
        job.cancel(broken, signal);
      }
    }
  }

  private HeadRequestHandler requestHandler() {
    if (requestHandler == null) {
      requestHandler = new HeadRequestHandler(this);
    }
    return requestHandler;
  }

  /** Admits all waiting jobs again, because the pool's hosts have changed. */
  void readmit() {
    List<SubmittedJob> waiting = new ArrayList<>(queue.clear());
    waiting.addAll(awaitingHosts);
    awaitingHosts.clear();
    waiting.forEach(this::admit);
    for (SubmittedJob job : submitted.values()) {
      job.hostsChanged();
    }
    if (members.hasStarted() || broken != null) {
      List.copyOf(readyWatchers).forEach(watcher -> watcher.accept(Optional.ofNullable(broken)));
      readyWatchers.clear();
    }
  }

  private void admit(SubmittedJob job) {
    try {
      if (broken != null) {
        throw new JobException(broken);
      } else if (job.id() == JobNumbers.NONE) {
        throw JobNumbers.exhausted();
      } else if (!members.isSettled() || waitsForHardware(job)) {
        awaitingHosts.add(job);
      } else if (isShared() && !job.spec().has(Feature.DAEMONS)) {
        requireHost();
        queue.add(job, SpawnedSpecs.onPool(job.spec(), this, ledger.hosts().getFirst().name()));
        job.accept();
        queue.advance();
      } else {
        launch(job, job.spec(), ledger.alone(job.spec()));
      }
    } catch (JobException e) {
      job.refuse(e.failure());
    }
  }

  /** Starts the search for the hosts' hardware, if this is the first job that needs it. */
  private boolean waitsForHardware(SubmittedJob job) {
    if (!JobDemand.needsHardware(job.spec())) {
      return false;
    } else if (hardwareSearch == null) {
      hardwareSearch = new HardwareSearch(this);
    }
    return hardwareSearch.holdsUp(job);
  }

  private void launch(SubmittedJob job, JobSpec spec, SlotLedger.Reservation reservation) {
    try {
      JobOptions.of(spec).checkShownRanks(reservation.placement().size());
      JvmSettings.of(spec).check(spec, reservation.placement());
      job.launch(
          job.attempt().isEmpty()
              ? newLaunch(job.id(), spec, reservation)
              : newLaunch(spec, reservation));
    } catch (JobException e) {
      job.refuse(e.failure());
    }
  }

  private Message.Launch newLaunch(int id, JobSpec spec, SlotLedger.Reservation reservation)
      throws JobException {
    if (id == JobNumbers.NONE) {
      throw JobNumbers.exhausted();
    }
    return launchFactory.create(
        id, spec, reservation.placement(), reservation.reserved(), members.size());
  }
}
