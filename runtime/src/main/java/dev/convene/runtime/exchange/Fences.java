package dev.convene.runtime.exchange;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A job's open fences. Participants are matched as a set, however each caller spelled it. A rank
 * that enters the same set again, without waiting, opens the next fence of that set.
 */
final class Fences {
  /** PMIx's names for all the ranks on the caller's host. */
  private static final Set<Integer> THIS_HOST = Set.of(-3, -5);

  private final Namespace job;
  private final Map<BitSet, List<Fence>> open = new LinkedHashMap<>();
  private final BitSet ended = new BitSet();

  Fences(Namespace job) {
    this.job = job;
  }

  void enter(Session session, List<Proc> procs, Optional<Duration> limit, Consumer<Status> answer) {
    BitSet participants = expand(procs);
    if (participants == null || !participants.get(session.rank())) {
      answer.accept(participants == null ? Status.NOT_FOUND : Status.BAD_PARAMETER);
      return;
    }
    List<Fence> queue = open.computeIfAbsent(participants, set -> new ArrayList<>());
    for (Fence fence : queue) {
      if (fence.missing.get(session.rank())) {
        fence.enter(session, limit, answer);
        return;
      }
    }
    Fence fence = new Fence(participants, queue);
    queue.add(fence);
    fence.enter(session, limit, answer);
  }

  void ended(Member member) {
    ended.set(member.rank());
    for (List<Fence> queue : open.values()) {
      queue.forEach(Fence::checkDeserters);
    }
  }

  void close() {
    open.values().forEach(queue -> queue.forEach(fence -> fence.stall.cancel()));
  }

  /** The ranks that these names stand for, or null if one names nobody in this job. */
  private @Nullable BitSet expand(List<Proc> procs) {
    BitSet ranks = new BitSet();
    ranks.set(0, procs.isEmpty() ? job.size() : 0);
    for (Proc proc : procs) {
      if (!proc.job().equals(job.roster().name())) {
        return null;
      } else if (proc.rank() == Proc.ALL) {
        ranks.set(0, job.size());
      } else if (THIS_HOST.contains(proc.rank())) {
        Arrays.stream(job.roster().placement().ranksOn(job.roster().host())).forEach(ranks::set);
      } else if (job.has(proc.rank())) {
        ranks.set(proc.rank());
      } else {
        return null;
      }
    }
    return ranks;
  }

  private final class Fence {
    private final BitSet participants;
    private final List<Fence> queue;
    private final BitSet missing;
    private final Map<Wait, Consumer<Status>> answers = new LinkedHashMap<>();
    private final Clock.Timer stall = job.waits().afterStall(this::report);

    Fence(BitSet participants, List<Fence> queue) {
      this.participants = participants;
      this.queue = queue;
      this.missing = (BitSet) participants.clone();
    }

    void enter(Session session, Optional<Duration> limit, Consumer<Status> answer) {
      Wait wait = job.waits().start(session);
      answers.put(wait, answer);
      missing.clear(session.rank());
      if (missing.isEmpty()) {
        close();
        answers.keySet().forEach(each -> answer(each, Status.SUCCESS));
      } else {
        limit.ifPresent(time -> wait.after(time, () -> withdraw(wait)));
        checkDeserters();
      }
    }

    /** Nobody is answered: the job is about to be stopped, and errors would bury the cause. */
    void checkDeserters() {
      if (missing.intersects(ended)) {
        int deserter = missing.stream().filter(ended::get).findFirst().orElseThrow();
        job.supervisor()
            .deserted(deserter, job.member(deserter).hasJoined(), RankSet.of(present()));
      }
    }

    private void withdraw(Wait wait) {
      missing.set(wait.rank());
      if (missing.equals(participants)) {
        close();
      }
      answer(wait, Status.TIMEOUT);
      answers.remove(wait);
    }

    private void answer(Wait wait, Status status) {
      if (wait.end()) {
        requireNonNull(answers.get(wait)).accept(status);
      }
    }

    private void close() {
      stall.cancel();
      queue.remove(this);
      if (queue.isEmpty()) {
        open.remove(participants);
      }
    }

    private void report() {
      job.waits().report(present(), "in a fence for " + job.describe(missing));
    }

    private BitSet present() {
      BitSet present = (BitSet) participants.clone();
      present.andNot(missing);
      return present;
    }
  }
}
