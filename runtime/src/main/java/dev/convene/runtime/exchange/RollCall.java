package dev.convene.runtime.exchange;

import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.List;

/**
 * Ranks that wait for their host's other ranks where no fence shows it. MPICH 5 does so in
 * MPI_Init, in shared memory, and would spin for ever if one of them never came.
 */
final class RollCall {
  private final Namespace job;
  private final List<Wait> waits = new ArrayList<>();
  private int present;

  RollCall(Namespace job) {
    this.job = job;
  }

  void attend(Session session) {
    if (present < job.members().size() && !session.isWaiting()) {
      Wait wait = job.waits().start(session, "for the ranks of its host to join");
      wait.list(wait, waits);
      if (waits.size() == 1) {
        wait.after(job.waits().stallAfter(), this::report);
      }
      job.members().forEach(this::check);
    }
  }

  /** A rank has joined for the first time. */
  void answered() {
    if (++present == job.members().size()) {
      List.copyOf(waits).forEach(Wait::end);
    }
  }

  void check(Member member) {
    if (!waits.isEmpty() && member.hasEnded() && !member.hasJoined()) {
      job.supervisor().failed(job.desertion(member.rank(), waiting()));
    }
  }

  private void report() {
    RankSet absent =
        RankSet.of(
            job.members().stream().filter(member -> !member.hasJoined()).mapToInt(Member::rank));
    job.waits().report(waiting().toBitSet(), "in MPI_Init for " + job.describe(absent, absent));
  }

  private RankSet waiting() {
    return RankSet.of(waits.stream().mapToInt(Wait::rank));
  }
}
