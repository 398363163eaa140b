package dev.convene.runtime.core.head;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * The jobs of a shared pool that wait for slots, GPUs or memory, in the order of their submission.
 *
 * <p>{@link #add} refuses a job that could never run. {@link #advance} is called whenever slots may
 * have become free. It starts the first job if that fits, and else backfills with later jobs.
 *
 * <p>The first job cannot starve. Run times are unknown, so the jobs that pass it may have only
 * twice the pool's slots in all. After that, nothing starts before it.
 *
 * <p>Caveats: only the first {@link #LOOKAHEAD} jobs are considered. A job that needs more than its
 * hosts' slots waits until it has those hosts to itself. Spawned jobs and debugger daemons never
 * wait here.
 */
final class JobQueue {
  /** How many jobs are considered, so that a long queue costs no more than a short one. */
  private static final int LOOKAHEAD = 32;

  /**
   * A job in the queue.
   *
   * @param spec the job, with the size of each program settled
   * @param alone its place on an idle pool
   * @param exclusive whether it needs more than its hosts' slots, or all that they have
   */
  private record Waiting(
      SubmittedJob job,
      JobSpec spec,
      SlotLedger.Reservation alone,
      boolean exclusive,
      Clock.Timer notice) {
    int size() {
      return alone.placement().size();
    }
  }

  /** Starts a job. */
  interface Launcher {
    void launch(SubmittedJob job, JobSpec spec, SlotLedger.Reservation reservation);
  }

  private final SlotLedger ledger;
  private final Clock clock;
  private final Launcher launcher;
  private final SequencedMap<SubmittedJob, Waiting> queue = new LinkedHashMap<>();

  /** How many ranks have started ahead of the first job. */
  private long passed;

  JobQueue(SlotLedger ledger, Clock clock, Launcher launcher) {
    this.ledger = ledger;
    this.clock = clock;
    this.launcher = launcher;
  }

  /** Takes a job, unless it could never run. */
  void add(SubmittedJob job, JobSpec asked) throws JobException {
    boolean allowed = asked.layout().oversubscription() == Layout.Oversubscription.ALLOWED;
    SlotLedger.Reservation idle =
        ledger.alone(allowed ? asked : asked.layout(asked.layout().strict()));
    Placement alone = idle.placement();
    boolean oversized = !ledger.isWithinSlots(asked, alone, false);
    if (oversized && !allowed) {
      throw new JobException(
          "the job needs more slots on a host than the pool has there; --oversubscribe lets ranks share slots");
    }
    Duration stallAfter = asked.patience().stallAfter();
    String text =
        "the job has waited "
            + Times.format(stallAfter)
            + " for free "
            + awaited(JobOptions.of(asked))
            + "; 'convene ps' shows the jobs that hold them";
    Clock.Timer notice = clock.after(stallAfter, () -> job.observer().notice(text));
    JobSpec spec = JobDemand.sized(asked, alone).layout(asked.layout().universe(alone.universe()));
    queue.put(
        job,
        new Waiting(job, spec, idle, oversized || JobOptions.of(asked).takesWholeHosts(), notice));
  }

  private static String awaited(JobOptions options) {
    if (options.takesWholeHosts()) {
      return "hosts, since --map-by auto takes all of them";
    }
    return "slots"
        + (options.takesGpus() ? " and GPUs" : "")
        + (options.memory() > 0 ? " and memory" : "");
  }

  void remove(SubmittedJob job) {
    passed = !queue.isEmpty() && queue.firstEntry().getKey().equals(job) ? 0 : passed;
    Waiting gone = queue.remove(job);
    if (gone != null) {
      gone.notice().cancel();
    }
  }

  /** Takes all jobs out, to be added again to a pool that has changed. */
  List<SubmittedJob> clear() {
    List<SubmittedJob> all = List.copyOf(queue.keySet());
    all.forEach(this::remove);
    return all;
  }

  /** Starts whatever can start. */
  void advance() {
    while (!queue.isEmpty() && (ledger.isIdle() || ledger.hasFreeSlot()) && startOne()) {}
  }

  private boolean startOne() {
    long allowance = 2L * ledger.totalSlots() - passed;
    int place = 0;
    for (Iterator<Waiting> each = queue.values().iterator();
        each.hasNext() && place < LOOKAHEAD;
        place++) {
      Waiting next = each.next();
      Optional<SlotLedger.Reservation> reservation =
          place == 0 || next.size() <= allowance ? reserve(next) : Optional.empty();
      if (reservation.isPresent()) {
        remove(next.job());
        passed += place == 0 ? 0 : next.size();
        launcher.launch(next.job(), next.spec(), reservation.get());
        return true;
      }
    }
    return false;
  }

  private Optional<SlotLedger.Reservation> reserve(Waiting next) {
    if (ledger.isClear(next.alone().placement())) {
      return Optional.of(next.alone());
    }
    return next.exclusive() ? Optional.empty() : ledger.beside(next.spec());
  }
}
