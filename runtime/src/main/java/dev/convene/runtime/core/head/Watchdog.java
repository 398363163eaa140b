package dev.convene.runtime.core.head;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.WatchdogLimits;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Notices that one attempt at a job makes no progress, says where its ranks are, and ends it.
 *
 * <p>At each tick it first looks at the output that has reached the Head. Only if there is none
 * does it ask the hosts, which also know of heartbeats and of unfinished lines. So a job that
 * prints costs nothing.
 *
 * <p>Silence is counted in ticks, and only in those during which ranks could run. A job that was
 * suspended, held or kept waiting by its reader is therefore never taken to hang.
 */
final class Watchdog {
  /** The same as that of a time-out. */
  private static final int STATUS = 124;

  private static final int TICKS = 20;
  private static final long SHORTEST_TICK_MILLIS = 50;
  private static final long LONGEST_TICK_MILLIS = 5000;
  private static final Duration STACK_LIMIT = Duration.ofSeconds(20);

  private final JobFamily family;
  private final Head head;
  private final WatchdogLimits limits;
  private final Duration tick;
  private Clock.Timer timer = Clock.Timer.NONE;
  private Duration silence = Duration.ZERO;
  private boolean warned;
  private boolean stopped;

  Watchdog(JobFamily family, Head head, WatchdogLimits limits) {
    this.family = family;
    this.head = head;
    this.limits = limits;
    Duration first = limits.warn().or(limits::end).orElseThrow();
    tick =
        Duration.ofMillis(
            Math.clamp(first.toMillis() / TICKS, SHORTEST_TICK_MILLIS, LONGEST_TICK_MILLIS));
    checkLater();
  }

  void stop() {
    stopped = true;
    timer.cancel();
  }

  /** After Slurm's signal, ranks may save their state in silence. */
  private boolean isWatching() {
    return !stopped && !family.isEnding() && head.slurmEnding().cause().isEmpty();
  }

  private void checkLater() {
    if (isWatching()) {
      timer = head.clock().after(tick, this::check);
    }
  }

  private void check() {
    ifSilent(this::judge);
  }

  /** Runs {@code then} if there has been no progress since the last call, or else starts anew. */
  private void ifSilent(Runnable then) {
    boolean wrote = false;
    for (RunningJob run : family.members()) {
      wrote |= run.takeOutputActivity();
    }
    if (wrote) {
      progressed();
      return;
    }
    List<RunningJob> running = family.members().stream().filter(RunningJob::isRunning).toList();
    int size = running.stream().mapToInt(run -> run.launch().placement().size()).sum();
    List<Inspection.Rank> silent = new ArrayList<>();
    Countdown answers =
        new Countdown(
            running.size(),
            () -> {
              if (silent.size() < size || isPaused(silent) || !isWatching()) {
                progressed();
              } else {
                then.run();
              }
            });
    for (RunningJob run : running) {
      run.inspector()
          .send(
              new InspectRequest.Silent(),
              inspection -> {
                silent.addAll(inspection.ranks());
                answers.tick();
              });
    }
  }

  private void judge() {
    silence = silence.plus(tick);
    if (hasPassed(limits.end())) {
      String text = noProgress(limits.end().orElseThrow());
      Failure cause = new Failure.Unable(STATUS, "the watchdog ended the job: " + text);
      // The ranks may go on, or end, while their stacks are taken.
      report(text, () -> ifSilent(() -> end(cause)));
    } else if (hasPassed(limits.warn()) && !warned) {
      warned = true;
      report(noProgress(limits.warn().orElseThrow()), this::checkLater);
    } else {
      checkLater();
    }
  }

  /**
   * Whether the ranks cannot run. One stopped rank is a hang like any other, unless the job was
   * started for a debugger.
   */
  private boolean isPaused(List<Inspection.Rank> ranks) {
    boolean debugged =
        family.spec().has(Feature.HOLD_AT_EXEC) || family.spec().has(Feature.HOLD_IN_INIT);
    boolean anyRuns = false;
    for (Inspection.Rank rank : ranks) {
      switch (rank.state()) {
        case HELD -> {
          return true;
        }
        case STOPPED -> {
          if (debugged) {
            return true;
          }
        }
        case PENDING, STARTED, JOINED, FINALIZED -> anyRuns = true;
        case ENDED, UNKNOWN -> {}
      }
    }
    return !anyRuns;
  }

  private void progressed() {
    silence = Duration.ZERO;
    warned = false;
    checkLater();
  }

  private boolean hasPassed(Optional<Duration> limit) {
    return limit.isPresent() && silence.compareTo(limit.get()) >= 0;
  }

  private void report(String text, Runnable then) {
    List<RunningJob> members = List.copyOf(family.members());
    Countdown told = new Countdown(members.size(), then);
    members.forEach(run -> run.diagnose(text, NoticeLevel.REQUESTED, STACK_LIMIT, told::tick));
  }

  private void end(Failure cause) {
    if (family.hasFailed()) {
      // With --keep-going, an earlier failure stays the job's result.
      family.observer().notice(cause.message());
    }
    family.end(cause, Signal.TERM, false);
  }

  private static String noProgress(Duration limit) {
    return "no rank has made progress for " + Times.format(limit);
  }
}
