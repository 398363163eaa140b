package dev.convene.runtime.core.exchange;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.RankSet;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The gets of one job's values by this host's ranks. The <i>owner</i> is the rank whose key is
 * wanted.
 *
 * <ol>
 *   <li>A get of a reserved key, or of a key that is known here, is answered at once.
 *   <li>Any other get waits until the owner commits the key or ends, or its time limit passes.
 *   <li>For a remote owner, {@link RemoteRanks} sends one {@code Fetch} for all waiting gets. The
 *       owner's Node answers with {@code Values} as soon as it has a newer version.
 * </ol>
 *
 * <p>Each get is answered at most once, and with all of the owner's values, since clients cache
 * them.
 *
 * <p>Caveat: programs also probe for keys that a peer never puts, and rely on other servers giving
 * up after two seconds. So a get with no limit is checked at that interval. It fails if the owner
 * has committed without the key, and is itself waiting or has finalized. An owner that is only slow
 * is waited for as long as it takes.
 */
final class Gets {
  private static final Duration PROBE = Duration.ofSeconds(2);

  private final Namespace job;

  /** The waiting gets by the owner's rank, which may be {@link Proc#ANY}. */
  private final Map<Integer, Set<Get>> held = new HashMap<>();

  Gets(Namespace job) {
    this.job = job;
  }

  void ask(
      Session asker,
      Proc owner,
      String key,
      Optional<Duration> limit,
      Consumer<Session.GetResult> answer) {
    boolean mayWait = limit.isEmpty() || !limit.get().isZero();
    if (Keys.isReserved(key) || owner.rank() == Proc.ALL) {
      answer.accept(reservedKey(owner, key));
    } else if (owner.rank() != Proc.ANY && !job.has(owner.rank())) {
      answer.accept(Session.GetResult.nothing(Status.NOT_FOUND, owner));
    } else if (!mayWait || isSettled(asker, owner, key)) {
      answer.accept(values(owner, key));
    } else {
      new Get(asker, owner, key, answer).hold(limit);
    }
  }

  /** Answers with what the owner has committed by now, wherever it is. */
  void refresh(Session asker, Proc owner, Consumer<Session.GetResult> answer) {
    if (isRemote(owner.rank())) {
      new Get(asker, owner, "", answer).isRefresh = true;
      job.remoteRanks().refresh(owner.rank());
    } else {
      ask(asker, owner, "", Optional.of(Duration.ZERO), answer);
    }
  }

  /** Answers the gets that can be answered now that a rank has committed or ended. */
  void settle(int rank) {
    for (int owner : new int[] {rank, Proc.ANY}) {
      for (Get get : heldFor(owner)) {
        if (isSettled(get.asker, get.owner, get.key)) {
          get.answer();
        }
      }
    }
  }

  /** Handles a new snapshot of a remote rank. */
  void snapshotArrived(int rank) {
    settle(rank);
    for (Get get : heldFor(rank)) {
      if (get.isRefresh || (get.probed && job.valuesOf(rank).seemsDone())) {
        get.answer();
      } else {
        job.remoteRanks().await(rank);
      }
    }
  }

  /** Fails the gets that wait for a remote rank, whose values cannot be kept here. */
  void fail(int rank, Status status) {
    heldFor(rank).forEach(get -> get.answer(Session.GetResult.nothing(status, get.owner)));
  }

  /** Answers the ranks of other jobs that still wait for this one. */
  void close() {
    List.copyOf(held.keySet()).forEach(owner -> heldFor(owner).forEach(Get::answer));
  }

  private List<Get> heldFor(int owner) {
    return List.copyOf(held.getOrDefault(owner, Set.of()));
  }

  private boolean isRemote(int rank) {
    return job.has(rank) && !job.plan().isHere(rank);
  }

  /**
   * Answers a get of a reserved key. The launcher provides those, so there is no rank to wait for.
   */
  private Session.GetResult reservedKey(Proc owner, String key) {
    Map<String, Value> keys =
        job.has(owner.rank())
            ? job.reservedKeys().ofRank(owner.rank())
            : job.reservedKeys().ofJob();
    if (job.has(owner.rank()) && job.valuesOf(owner.rank()).hasCommitted(key)) {
      return values(owner, key);
    }
    boolean exists = job.has(owner.rank()) || owner.rank() == Proc.ALL || owner.rank() == Proc.ANY;
    return exists && (key.isEmpty() || keys.containsKey(key))
        ? new Session.GetResult(
            Status.SUCCESS, job.has(owner.rank()) ? owner : Proc.all(owner.job()), keys)
        : Session.GetResult.nothing(Status.NOT_FOUND, owner);
  }

  private boolean isSettled(Session asker, Proc owner, String key) {
    return candidates(owner).anyMatch(rank -> job.valuesOf(rank).hasCommitted(key))
        || others(asker, owner).allMatch(rank -> job.valuesOf(rank).hasEnded());
  }

  // libpmix merges its gets of one rank and fails them all together, so a miss is still a success.
  private Session.GetResult values(Proc owner, String key) {
    OptionalInt found =
        candidates(owner)
            .filter(rank -> job.valuesOf(rank).hasCommitted(owner.rank() == Proc.ANY ? key : ""))
            .findFirst();
    return found.isPresent()
        ? new Session.GetResult(
            Status.SUCCESS,
            new Proc(owner.job(), found.getAsInt()),
            job.valuesOf(found.getAsInt()).visible())
        : Session.GetResult.nothing(Status.NOT_FOUND, owner);
  }

  /**
   * The ranks that may have the key. For {@link Proc#ANY} no other host is asked: a fence must have
   * collected the key.
   */
  private IntStream candidates(Proc owner) {
    return owner.rank() == Proc.ANY
        ? IntStream.concat(Arrays.stream(job.plan().localRanks()), job.remoteRanks().known())
        : IntStream.of(owner.rank());
  }

  /** The owners that the asker can wait for, which never include the asker. */
  private IntStream others(Session asker, Proc owner) {
    return (owner.rank() == Proc.ANY
            ? Arrays.stream(job.plan().localRanks())
            : IntStream.of(owner.rank()))
        .filter(rank -> job != asker.job() || rank != asker.rank());
  }

  private final class Get {
    private final Session asker;
    private final Proc owner;
    private final String key;
    private final Consumer<Session.GetResult> answer;
    private final Wait wait;
    private final Set<Get> sameOwner;
    private Clock.Timer probe = Clock.Timer.NONE;
    private boolean isRefresh;
    private boolean probed;
    private boolean reported;

    Get(Session asker, Proc owner, String key, Consumer<Session.GetResult> answer) {
      this.asker = asker;
      this.owner = owner;
      this.key = key;
      this.answer = answer;
      String whom = owner.rank() == Proc.ANY ? "any rank" : "rank " + owner.rank();
      wait = new Wait(asker, waitsFor(whom));
      sameOwner = held.computeIfAbsent(owner.rank(), rank -> new LinkedHashSet<>());
      wait.list(this, sameOwner);
    }

    void hold(Optional<Duration> limit) {
      wait.after(job.stallAfter(), this::report);
      if (limit.isPresent()) {
        wait.after(limit.get(), () -> answer(Session.GetResult.nothing(Status.TIMEOUT, owner)));
      } else {
        probe = job.clock().after(PROBE, this::probe);
      }
      if (isRemote(owner.rank())) {
        job.remoteRanks().await(owner.rank());
      }
    }

    void answer() {
      answer(values(owner, key));
    }

    private void answer(Session.GetResult found) {
      probe.cancel();
      wait.answer(() -> answer.accept(found));
    }

    private void probe() {
      if (!sameOwner.contains(this)) {
        return;
      }
      probed = true;
      probe = job.clock().after(PROBE, this::probe);
      if (isRemote(owner.rank())) {
        // The first probing get asks for all of them.
        if (sameOwner.stream().filter(get -> get.probed).findFirst().orElseThrow() == this) {
          job.remoteRanks().refresh(owner.rank());
        }
      } else if (others(asker, owner)
          .mapToObj(job::valuesOf)
          .allMatch(other -> other.hasEnded() || other.seemsDone())) {
        answer();
      }
    }

    private void report() {
      if (reported) {
        return;
      }
      BitSet waiting = new BitSet();
      for (Get get : sameOwner) {
        get.reported = true;
        waiting.set(get.asker.rank());
      }
      RankSet awaited =
          RankSet.of(others(asker, owner).filter(rank -> !job.valuesOf(rank).hasEnded()));
      RankSet absent = RankSet.of(awaited.stream().filter(rank -> !job.valuesOf(rank).hasJoined()));
      asker.job().reportStall(RankSet.of(waiting), waitsFor(job.describe(awaited, absent)));
    }

    private String waitsFor(String whom) {
      return "for " + whom + " to commit " + (key.isEmpty() ? "its values" : RawText.quoted(key));
    }
  }
}
