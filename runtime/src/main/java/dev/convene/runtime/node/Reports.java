package dev.convene.runtime.node;

import dev.convene.runtime.exchange.Supervisor;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Verdict;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a Node tells its parent about one job, other than output. Exits go in batches, only the
 * failures that can matter go at all, and notices come in small bursts, so that none floods the
 * user.
 */
final class Reports implements Supervisor {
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
  private @Nullable Verdict verdict;
  private boolean doomed;
  private boolean stopping;
  private boolean hushed;

  Reports(int job, JobSpec spec, Clock clock, Consumer<Message> parent) {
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

  /** Whatever befalls ranks from now on is Convene's own doing. */
  void stopping() {
    stopping = true;
  }

  @Override
  public void failed(Failure failure) {
    if (!stopping || failure instanceof Failure.HostLost) {
      if (keepsGoing && failure.isSurvivable()) {
        survived(failure);
      }
      failed(new Verdict(failure, clock.micros(), List.of()));
    }
  }

  /** While ranks are held for a debugger, waits are no news. */
  void hush(boolean on) {
    hushed = on;
  }

  void survived(Failure failure) {
    notice(failure.message() + "; the other ranks go on");
  }

  void failed(Verdict news) {
    boolean fatal = !keepsGoing || !news.failure().isSurvivable();
    if (verdict == null || (fatal && !doomed) || news.failure() instanceof Failure.HostLost) {
      endBatch();
      parent.accept(new Message.Failed(job, news));
    }
    doomed |= fatal;
    weigh(news);
  }

  void weigh(Verdict news) {
    verdict = verdict == null ? news : verdict.orEarlier(news);
  }

  /** The verdict so far, with the last words of its rank. */
  Optional<Verdict> verdict(IntFunction<List<String>> lastWords) {
    return verdict != null
            && verdict.lastWords().isEmpty()
            && verdict.failure() instanceof Failure.OfRank culprit
        ? Optional.of(new Verdict(culprit, verdict.micros(), lastWords.apply(culprit.rank())))
        : Optional.empty();
  }

  void finished() {
    endBatch();
    endBurst();
    parent.accept(new Message.Finished(job, Optional.ofNullable(verdict)));
  }

  void close() {
    batchEnd.cancel();
    burstEnd.cancel();
  }

  /** Once the job must end, news of its waits and connections is only noise. */
  @Override
  public void notice(String text) {
    if (!doomed && !stopping && !hushed) {
      say(Message.Tone.NEWS, text);
    }
  }

  void say(Message.Tone tone, String text) {
    if (tone == Message.Tone.NEWS && noticesInBurst++ == 0) {
      burstEnd = clock.after(BURST_INTERVAL, this::endBurst);
    }
    if (tone != Message.Tone.NEWS || noticesInBurst <= BURST) {
      parent.accept(new Message.Notice(job, tone, text));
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
      parent.accept(
          new Message.Notice(
              job, Message.Tone.NEWS, "left out " + (noticesInBurst - BURST) + " more notices"));
    }
    noticesInBurst = 0;
  }
}
