package dev.convene.runtime.core.node;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ends a job's processes on this host, and finds out when none is left.
 *
 * <ol>
 *   <li>{@link #stop} sends a signal to each rank's process group, and SIGKILL after the grace
 *       period.
 *   <li>{@link #allReaped} says that every rank's own process has ended. If the job was not
 *       stopped, the processes that are left in the groups get a moment to finish, and are then
 *       stopped in the same way.
 *   <li>When all groups are empty, or {@link Survivors} has given up on those that SIGKILL does not
 *       end, the output is drained and {@code done} runs, exactly once.
 * </ol>
 *
 * <p>The grace period is for whole groups, since a wrapper script dies at once while the program
 * under it saves its state.
 *
 * <p>After {@link #leaveToSlurm}, no process gets a second signal, and none is killed unless the
 * job is stopped too.
 *
 * <p>Caveat: a process that has left its group is neither signalled nor waited for.
 */
final class Teardown {
  /** The time for a rank that has aborted to flush its streams and exit by itself. */
  private static final Duration ABORT_DELAY = Duration.ofMillis(250);

  /** The time for a filter such as {@code tee}, which outlives its rank for a moment, to finish. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  /** Linux gives no event for a process group's end. */
  private static final Duration POLL = Duration.ofMillis(10);

  /** How often groups are looked at while ranks still run, so that zombies are known as such. */
  private static final Duration GRACE_POLL = Duration.ofMillis(100);

  /**
   * Slurm lists a step's processes, and signals the Node last. A rank that has started within this
   * time before the Node's signal may not be on that list.
   */
  private static final long SLURM_LIST_MICROS = 100_000;

  private final Collection<RankProcess> ranks;
  private final Survivors survivors;
  private final List<OutputReader> readers;
  private final Duration grace;
  private final Clock clock;
  private final JobReports reports;
  private final Runnable done;
  private final List<Clock.Timer> timers = new ArrayList<>();
  private @Nullable Signal stopSignal;
  private @Nullable Signal slurmSignal;
  private long slurmSignalAt;

  /** Whether Slurm's signal has gone to the ranks' own processes, or to their whole groups. */
  private boolean ranksSignalled;

  private boolean groupsSignalled;
  private boolean killed;
  private boolean reaped;
  private boolean waitsForGroups = true;
  private Clock.Timer gracePoll = Clock.Timer.NONE;

  Teardown(
      Collection<RankProcess> ranks,
      List<OutputReader> readers,
      Survivors survivors,
      Duration grace,
      Clock clock,
      JobReports reports,
      Runnable done) {
    this.ranks = ranks;
    this.readers = readers;
    this.survivors = survivors;
    this.grace = grace;
    this.clock = clock;
    this.reports = reports;
    this.done = done;
  }

  void stop(Signal signal) {
    if (signal == Signal.KILL) {
      kill();
    } else if (stopSignal == null) {
      if (signal != slurmSignal) {
        terminateAll(signal);
      }
      timers.add(clock.after(grace, this::graceOver));
      pollDuringGrace();
    }
    stopSignal = stopSignal == null ? signal : stopSignal;
  }

  /** A rank has been added. If a stop has crossed its start, it gets what the others have got. */
  void started(RankProcess rank) {
    rank.startedAt = clock.micros();
    if (stopSignal != null) {
      terminate(rank, killed ? Signal.KILL : stopSignal);
    } else if (slurmSignal != null && ranksSignalled) {
      terminate(rank, slurmSignal);
    }
  }

  /** Slurm ends the ranks with this signal. With {@code limited}, the grace period starts. */
  void leaveToSlurm(Signal signal, boolean limited) {
    if (slurmSignal == null && stopSignal == null) {
      slurmSignal = signal;
      slurmSignalAt = clock.micros();
      if (limited) {
        timers.add(clock.after(grace, () -> slurmGraceOver(signal)));
      }
    }
  }

  /**
   * Passes any signal of Slurm's on, as Slurm would to its tasks, unless it is {@code delivered}.
   */
  void signalFromSlurm(Signal signal, boolean delivered) {
    boolean sentByStop = slurmSignal == null && signal == stopSignal;
    if (!delivered && !sentByStop) {
      ranks.forEach(rank -> rank.child.signalLeader(signal));
    } else if (signal == slurmSignal && !ranksSignalled) {
      // A second signal costs a rank that has only just started less than none does.
      ranks.stream()
          .filter(rank -> rank.startedAt > slurmSignalAt - SLURM_LIST_MICROS)
          .forEach(rank -> rank.child.signal(signal));
    }
    ranksSignalled |= signal == slurmSignal;
    groupsSignalled |= signal == slurmSignal && delivered;
  }

  /** Every rank's own process has ended, and no more will start. */
  void allReaped() {
    if (!reaped) {
      reaped = true;
      readers.forEach(OutputReader::ranksEnded);
      timers.add(clock.after(LINGER, this::lingerOver));
      awaitGroups();
    }
  }

  void stopWaitingForGroups() {
    waitsForGroups = false;
  }

  private void pollDuringGrace() {
    if (!reaped && !aliveGroups().isEmpty()) {
      gracePoll = clock.after(GRACE_POLL, this::pollDuringGrace);
    }
  }

  private void terminateAll(Signal signal) {
    for (RankProcess rank : ranks) {
      if (rank.state.hasAborted()) {
        timers.add(clock.after(ABORT_DELAY, () -> terminate(rank, signal)));
      } else {
        terminate(rank, signal);
      }
    }
  }

  private static void terminate(RankProcess rank, Signal signal) {
    rank.child.signal(signal);
    // A stopped process would not act on the signal.
    rank.child.signal(Signal.CONT);
  }

  private void slurmGraceOver(Signal signal) {
    if (!killed && !aliveGroups().isEmpty()) {
      // The ranks' deaths will only be the effect.
      reports.failed(new Failure.Cancelled(signal));
      reports.stopping();
      graceOver();
    }
  }

  private void graceOver() {
    BitSet alive = aliveGroups();
    if (!killed && waitsForGroups && !alive.isEmpty() && !grace.isZero()) {
      String late = RankSet.of(alive).named() + ", still running after " + Times.format(grace);
      reports.notice(NoticeLevel.NORMAL, "killing " + late + "; --grace gives more time");
    }
    kill();
  }

  private void kill() {
    killed = true;
    ranks.forEach(rank -> rank.child.signal(Signal.KILL));
    survivors.killed();
  }

  private void lingerOver() {
    if (readers.stream().anyMatch(OutputReader::isHeldBack)) {
      timers.add(clock.after(LINGER, this::lingerOver));
      return;
    }
    BitSet alive = aliveGroups();
    if (slurmSignal != null) {
      // A wrapper script has died of the signal, and the program under it has yet to get it.
      if (!groupsSignalled) {
        for (RankProcess rank : ranks) {
          terminate(rank, slurmSignal);
        }
      }
    } else if (stopSignal == null && !alive.isEmpty()) {
      String owners = RankSet.of(alive).named();
      reports.notice(NoticeLevel.NORMAL, "ending the processes that " + owners + " left behind");
      stop(Signal.TERM);
    }
  }

  private void awaitGroups() {
    if (waitsForGroups && !aliveGroups().isEmpty()) {
      clock.after(POLL, this::awaitGroups);
      return;
    }
    survivors.none();
    gracePoll.cancel();
    timers.forEach(Clock.Timer::cancel);
    ranks.forEach(rank -> rank.child.release());
    Countdown draining = new Countdown(readers.size(), this::drained);
    readers.forEach(reader -> reader.drain(draining::tick));
  }

  private void drained() {
    timers.forEach(Clock.Timer::cancel);
    done.run();
  }

  private BitSet aliveGroups() {
    BitSet alive = new BitSet();
    ranks.forEach(rank -> alive.set(rank.number(), rank.running || rank.child.groupAlive()));
    return alive;
  }
}
