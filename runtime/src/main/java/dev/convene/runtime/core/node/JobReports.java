package dev.convene.runtime.core.node;

import dev.convene.runtime.core.exchange.JobReporter;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import java.time.Duration;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a Node tells its parent about one job, other than output. To keep the traffic small, exits
 * go in batches, a failure goes only if it can change the job's result, and notices are limited to
 * small bursts.
 */
final class JobReports implements JobReporter {
  private static final int BURST = 8;
  private static final Duration BURST_INTERVAL = Duration.ofSeconds(10);
  private static final Duration BATCH_DELAY = Duration.ofMillis(50);

  private final int job;
  private final boolean keepsGoing;
  private final Clock clock;
  private final Consumer<Message> parent;
  private final Map<Exit, BitSet> exits = new LinkedHashMap<>();
  private final BitSet joined = new BitSet();
  private Clock.Timer batchEnd = Clock.Timer.NONE;
  private Clock.Timer burstEnd = Clock.Timer.NONE;
  private int noticesInBurst;
  private @Nullable TimedFailure earliest;
  private Message.LongestTurn longestTurn = Message.LongestTurn.NONE;
  private boolean fatallyFailed;
  private boolean stopping;
  private boolean muted;

  JobReports(int job, JobSpec spec, Clock clock, Consumer<Message> parent) {
    this.job = job;
    this.keepsGoing = spec.has(Feature.KEEP_GOING);
    this.clock = clock;
    this.parent = parent;
  }

  void exited(Message.Exited exited) {
    if (exits.isEmpty()) {
      batchEnd = clock.after(BATCH_DELAY, this::endBatch);
    }
    exited
        .exits()
        .forEach((exit, ranks) -> ranks.addTo(exits.computeIfAbsent(exit, key -> new BitSet())));
    exited.joined().addTo(joined);
  }

  /** Notes that Convene is stopping the ranks, so their failures from now on are not reported. */
  void stopping() {
    stopping = true;
  }

  boolean isStopping() {
    return stopping;
  }

  @Override
  public void failed(Failure failure) {
    if (!stopping || failure instanceof Failure.HostLost) {
      if (keepsGoing && failure.isSurvivable()) {
        survived(failure);
      }
      failed(new TimedFailure(failure, clock.micros()));
    }
  }

  /** Mutes the notices about waits. Waits are expected while ranks are held for a debugger. */
  void mute(boolean on) {
    muted = on;
  }

  void survived(Failure failure) {
    notice(failure.message() + "; the other ranks go on");
  }

  void failed(TimedFailure next) {
    boolean fatal = !keepsGoing || !next.failure().isSurvivable();
    if (earliest == null
        || (fatal && !fatallyFailed)
        || next.failure() instanceof Failure.HostLost) {
      endBatch();
      parent.accept(new Message.Failed(job, next));
    }
    fatallyFailed |= fatal;
    keepEarliest(next);
  }

  void keepEarliest(TimedFailure next) {
    earliest = earliest == null ? next : earliest.orEarlier(next);
  }

  /** The earliest failure so far, of this host or of one under it. */
  Optional<TimedFailure> earliestFailure() {
    return Optional.ofNullable(earliest);
  }

  /** The rank of the earliest failure, if that is an exit without finalizing. */
  OptionalInt unfinalizedRank() {
    return earliest != null && earliest.failure() instanceof Failure.Unfinalized failure
        ? OptionalInt.of(failure.rank())
        : OptionalInt.empty();
  }

  void keepLongest(Message.LongestTurn turn) {
    longestTurn = longestTurn.orLonger(turn);
  }

  void finished() {
    endBatch();
    endBurst();
    parent.accept(new Message.Finished(job, Optional.ofNullable(earliest), longestTurn));
  }

  void close() {
    batchEnd.cancel();
    burstEnd.cancel();
  }

  /** Sends a notice, unless the job is ending: then its waits and connections no longer matter. */
  @Override
  public void notice(String text) {
    if (!fatallyFailed && !stopping && !muted) {
      notice(NoticeLevel.NORMAL, text);
    }
  }

  void notice(NoticeLevel level, String text) {
    if (level == NoticeLevel.NORMAL && noticesInBurst++ == 0) {
      burstEnd = clock.after(BURST_INTERVAL, this::endBurst);
    }
    if (level != NoticeLevel.NORMAL || noticesInBurst <= BURST) {
      parent.accept(new Message.Notice(job, level, text));
    }
  }

  private void endBatch() {
    batchEnd.cancel();
    if (!exits.isEmpty()) {
      Map<Exit, RankSet> batch = new LinkedHashMap<>();
      exits.forEach((exit, ranks) -> batch.put(exit, RankSet.of(ranks)));
      parent.accept(new Message.Exited(job, batch, RankSet.of(joined)));
      exits.clear();
      joined.clear();
    }
  }

  private void endBurst() {
    burstEnd.cancel();
    if (noticesInBurst > BURST) {
      String text = "left out " + (noticesInBurst - BURST) + " more notices";
      parent.accept(new Message.Notice(job, NoticeLevel.NORMAL, text));
    }
    noticesInBurst = 0;
  }
}
