package dev.convene.runtime.core.inspect;

import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Some ranks are in MPI_Finalize, and others have not got there. A Python rank that raises an
 * exception does that, so its stderr often has the cause of the hang.
 *
 * @param awaited the ranks that are known not to be finalizing
 * @param quoted the first finalizing rank that has written to stderr, or else the first
 * @param stderrTail the last lines of that rank's stderr
 */
public record EarlyFinalize(RankSet ranks, RankSet awaited, int quoted, List<String> stderrTail) {
  static Optional<EarlyFinalize> of(Inspection inspection) {
    List<Inspection.Rank> finalizing =
        inspection.ranks().stream().filter(Inspection.Rank::isFinalizing).toList();
    List<Inspection.Rank> awaited =
        inspection.ranks().stream().filter(EarlyFinalize::isAwaited).toList();
    if (finalizing.isEmpty() || awaited.isEmpty()) {
      return Optional.empty();
    }
    Inspection.Rank quoted =
        finalizing.stream()
            .filter(rank -> !rank.stderrTail().isEmpty())
            .findFirst()
            .orElse(finalizing.getFirst());
    return Optional.of(
        new EarlyFinalize(set(finalizing), set(awaited), quoted.rank(), quoted.stderrTail()));
  }

  /** A rank with no stack may be finalizing too. */
  private static boolean isAwaited(Inspection.Rank rank) {
    return rank.state() != Inspection.State.FINALIZED
        && rank.place().filter(at -> at.problem().isEmpty() && !at.isFinalize()).isPresent();
  }

  private static RankSet set(List<Inspection.Rank> ranks) {
    return RankSet.of(ranks.stream().mapToInt(Inspection.Rank::rank));
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    lines.add(
        ranks.subject("is", "are") + " finalizing while " + awaited.subject("is", "are") + " not");
    lines.addAll(quote(quoted, stderrTail));
    return lines;
  }

  /** A rank's last lines on stderr under a heading, or nothing if it has none. */
  public static List<String> quote(int rank, List<String> stderrTail) {
    List<String> lines = new ArrayList<>();
    if (!stderrTail.isEmpty()) {
      lines.add("the last lines of rank " + rank + " on stderr:");
      stderrTail.forEach(line -> lines.add("  | " + line));
    }
    return lines;
  }
}
