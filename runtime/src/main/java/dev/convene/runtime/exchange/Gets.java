package dev.convene.runtime.exchange;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The gets of one job's values. A get is held until its owner commits the key or ends.
 *
 * <p>Programs also probe for keys that a peer never puts, and count on the two seconds after which
 * other servers give up. So a get fails when, at such an interval, its owner has committed without
 * the key and is itself waiting. An owner that is merely slow is waited for as long as it takes.
 */
final class Gets {
  private static final Duration PROBE = Duration.ofSeconds(2);

  private final Namespace job;

  /** By the owner's rank, which may be {@link Proc#ANY}. */
  private final Map<Integer, Set<Get>> held = new HashMap<>();

  Gets(Namespace job) {
    this.job = job;
  }

  void ask(
      Session asker,
      Proc owner,
      String key,
      Optional<Duration> limit,
      Consumer<Session.Found> answer) {
    boolean mayWait = limit.isEmpty() || !limit.get().isZero();
    if (Keys.isReserved(key) || owner.rank() == Proc.ALL) {
      answer.accept(fact(owner, key));
    } else if (owner.rank() != Proc.ANY && !job.has(owner.rank())) {
      answer.accept(Session.Found.nothing(Status.NOT_FOUND, owner));
    } else if (!mayWait || isSettled(asker, owner, key)) {
      answer.accept(values(owner, key));
    } else {
      new Get(asker, owner, key, answer).hold(limit);
    }
  }

  /** A rank has committed or ended, so gets that wait for it may now have their answer. */
  void settle(Member member) {
    for (int owner : new int[] {member.rank(), Proc.ANY}) {
      for (Get get : List.copyOf(held.getOrDefault(owner, Set.of()))) {
        if (isSettled(get.asker, get.owner, get.key)) {
          get.answer(values(get.owner, get.key));
        }
      }
    }
  }

  /** Standard keys are the launcher's to give, so there is nobody to wait for. */
  private Session.Found fact(Proc owner, String key) {
    Map<String, Value> facts =
        job.has(owner.rank()) ? job.facts().ofRank(owner.rank()) : job.facts().ofJob();
    if (job.has(owner.rank()) && job.member(owner.rank()).hasCommitted(key)) {
      return values(owner, key);
    }
    boolean exists = job.has(owner.rank()) || owner.rank() == Proc.ALL || owner.rank() == Proc.ANY;
    return exists && (key.isEmpty() || facts.containsKey(key))
        ? new Session.Found(
            Status.SUCCESS, job.has(owner.rank()) ? owner : Proc.all(owner.job()), facts)
        : Session.Found.nothing(Status.NOT_FOUND, owner);
  }

  private boolean isSettled(Session asker, Proc owner, String key) {
    return owners(owner).anyMatch(member -> member.hasCommitted(key))
        || others(asker, owner).allMatch(Member::hasEnded);
  }

  // libpmix merges its gets of one rank and fails them all together, so a miss is still a success.
  private Session.Found values(Proc owner, String key) {
    return owners(owner)
        .filter(member -> member.hasCommitted(owner.rank() == Proc.ANY ? key : ""))
        .findFirst()
        .map(
            member ->
                new Session.Found(
                    Status.SUCCESS, new Proc(owner.job(), member.rank()), member.visible()))
        .orElse(Session.Found.nothing(Status.NOT_FOUND, owner));
  }

  private Stream<Member> owners(Proc owner) {
    return owner.rank() == Proc.ANY
        ? IntStream.range(0, job.size()).mapToObj(job::member)
        : Stream.of(job.member(owner.rank()));
  }

  /** Those whom the asker can wait for, which never includes itself. */
  private Stream<Member> others(Session asker, Proc owner) {
    return owners(owner)
        .filter(member -> member.job() != asker.job() || member.rank() != asker.rank());
  }

  private final class Get {
    private final Session asker;
    private final Proc owner;
    private final String key;
    private final Consumer<Session.Found> answer;
    private final Wait wait;
    private final Set<Get> siblings;
    private Clock.Timer probe = Clock.Timer.NONE;
    private boolean reported;

    Get(Session asker, Proc owner, String key, Consumer<Session.Found> answer) {
      this.asker = asker;
      this.owner = owner;
      this.key = key;
      this.answer = answer;
      wait = job.waits().start(asker);
      siblings = held.computeIfAbsent(owner.rank(), rank -> new LinkedHashSet<>());
    }

    void hold(Optional<Duration> limit) {
      wait.list(this, siblings);
      wait.after(job.waits().stallAfter(), this::report);
      if (limit.isPresent()) {
        wait.after(limit.get(), () -> answer(Session.Found.nothing(Status.TIMEOUT, owner)));
      } else {
        probe = job.waits().clock().after(PROBE, this::probe);
      }
    }

    void answer(Session.Found found) {
      probe.cancel();
      if (wait.end()) {
        answer.accept(found);
      }
    }

    private void probe() {
      if (others(asker, owner).allMatch(member -> member.hasEnded() || member.seemsDone())) {
        answer(values(owner, key));
      } else if (siblings.contains(this)) {
        probe = job.waits().clock().after(PROBE, this::probe);
      }
    }

    private void report() {
      if (reported) {
        return;
      }
      BitSet waiting = new BitSet();
      for (Get sibling : siblings) {
        sibling.reported = true;
        waiting.set(sibling.asker.rank());
      }
      BitSet awaited = new BitSet();
      others(asker, owner)
          .filter(member -> !member.hasEnded())
          .forEach(member -> awaited.set(member.rank()));
      job.waits()
          .report(
              waiting,
              "for "
                  + job.describe(awaited)
                  + " to commit "
                  + (key.isEmpty() ? "its values" : "'" + RawText.printable(key) + "'"));
    }
  }
}
