package dev.convene.runtime.core.exchange;

import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.List;

/**
 * The ranks that wait for the other ranks of their host without a fence. MPICH 5 does so in
 * MPI_Init, in shared memory, and would spin for ever if one rank never came.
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
      Wait wait = new Wait(session, "for the ranks of its host to join");
      wait.list(wait, waits);
      if (waits.size() == 1) {
        wait.after(job.stallAfter(), this::report);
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
      job.endedWhileAwaited(rankState.rank(), waiting());
    }
  }

  private void report() {
    RankSet absent = job.localRanks(state -> !state.hasJoined());
    job.reportStall(waiting(), "in MPI_Init for " + job.describe(absent, absent));
  }

  private RankSet waiting() {
    return RankSet.of(waits.stream().mapToInt(Wait::rank));
  }
}
