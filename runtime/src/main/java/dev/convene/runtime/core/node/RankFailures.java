package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which failures of a job's ranks on this host are explained. That is the earliest, which
 * may become the job's result, so a thousand ranks that crash at once cost no more than one. In a
 * job that goes on after a crash, it is also the first few, as they happen.
 */
final class RankFailures {
  private static final int MAX_TOLD = 8;

  private final RankLauncher launcher;
  private final JobReports reports;
  private final boolean backtrace;
  private int told;
  private int underWay;
  private @Nullable Runnable afterTelling;

  RankFailures(RankLauncher launcher, JobReports reports, JobSpec spec) {
    this.launcher = launcher;
    this.reports = reports;
    backtrace = spec.has(Feature.BACKTRACE);
  }

  /** With {@code --backtrace}, sends the cause of a failure that the job survives as a notice. */
  void tellCause(RankProcess rank, Failure failure) {
    if (!backtrace || told >= MAX_TOLD || reports.isStopping()) {
      return;
    }
    underWay++;
    told++;
    explain(
        rank,
        failure,
        lines -> {
          if (lines.isEmpty()) {
            told--;
          } else {
            reports.notice(
                NoticeLevel.REQUESTED, "rank " + rank.number() + ": " + String.join("\n", lines));
          }
          if (--underWay == 0 && afterTelling != null) {
            afterTelling.run();
          }
        });
  }

  /**
   * Answers with the earliest failure, its stderr and its explanation, if it is that of one of
   * these ranks. Call it once, when they have all ended.
   */
  void explainEarliest(Map<Integer, RankProcess> ranks, Consumer<Optional<TimedFailure>> answer) {
    TimedFailure earliest = reports.earliestFailure().orElse(null);
    if (underWay > 0) {
      afterTelling = () -> explainEarliest(ranks, answer);
    } else if (earliest != null
        && earliest.failure() instanceof Failure.OfRank failure
        && ranks.containsKey(failure.rank())) {
      RankProcess rank = ranks.get(failure.rank());
      List<String> stderr = rank.stderrTail.lines();
      explain(
          rank,
          failure,
          lines ->
              answer.accept(
                  Optional.of(new TimedFailure(failure, earliest.micros(), stderr, lines))));
    } else {
      answer.accept(Optional.empty());
    }
  }

  private void explain(RankProcess rank, Failure failure, Consumer<List<String>> answer) {
    // A wrapper such as "solver | tee log" exits with 0 after its program's crash.
    Exit exit = failure instanceof Failure.Exited exited ? exited.exit() : Exit.withCode(0);
    launcher.exitCauses().explain(rank.number(), rank.child.pid(), exit, answer);
  }
}
