package dev.convene.runtime.core.exchange;

import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.List;

/**
 * Ranks that wait for their host's other ranks where no fence shows it. MPICH 5 does so in
 * MPI_Init, in shared memory, and would spin for ever if one of them never came.
 */
final class InitBarrier {
  private final Namespace job;
  private final List<Wait> waits = new ArrayList<>();
  private int joined;

  InitBarrier(Namespace job) {
    this.job = job;
  }

  void enter(Session session) {
    if (joined < job.rankStates().size() && !session.isWaiting()) {
      Wait wait = job.waits().start(session, "for the ranks of its host to join");
      wait.list(wait, waits);
      if (waits.size() == 1) {
        wait.after(job.waits().stallAfter(), this::report);
      }
      job.rankStates().forEach(this::check);
    }
  }

  /** A rank has joined for the first time. */
  void rankJoined() {
    if (++joined == job.rankStates().size()) {
      List.copyOf(waits).forEach(Wait::end);
    }
  }

  void check(RankState rankState) {
    if (!waits.isEmpty() && rankState.hasEnded() && !rankState.hasJoined()) {
      job.reporter().failed(job.endedWhileAwaited(rankState.rank(), waiting()));
    }
  }

  private void report() {
    RankSet absent =
        RankSet.of(
            job.rankStates().stream()
                .filter(rankState -> !rankState.hasJoined())
                .mapToInt(RankState::rank));
    job.waits().report(waiting().toBitSet(), "in MPI_Init for " + job.describe(absent, absent));
  }

  private RankSet waiting() {
    return RankSet.of(waits.stream().mapToInt(Wait::rank));
  }
}
