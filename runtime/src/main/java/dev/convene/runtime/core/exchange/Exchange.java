package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * What one Node's ranks share and wait for: keys, fences, gets and events. The wire protocols reach
 * it only through a {@link Session}.
 *
 * <p>The life of a job here:
 *
 * <ol>
 *   <li>{@link #open} makes its {@link Namespace}, with a {@link RankState} for each local rank.
 *   <li>When a rank is started it gets a PMI id. From then until it ends, {@link #runningRank}
 *       finds it, and its client libraries can open sessions.
 *   <li>A request that cannot be answered at once is a {@link Wait}. {@link Fences} and {@link
 *       Gets} exchange messages with other Nodes through the {@link Router}.
 *   <li>{@link Namespace#close} drops the job's sessions, and ends all fences and gets that involve
 *       it. Until then, the values of ranks that have ended can still be read.
 * </ol>
 *
 * <p>Every wait is answered at most once, and one that lasts is reported to the user.
 *
 * <p>Caveat: a message from another Node may be about a job that has closed here. It is dropped.
 */
public final class Exchange {
  private final Clock clock;
  private final LongSupplier random;
  private final Router router;

  private final Fences fences = new Fences(this);
  private final StalledFences stalledFences = new StalledFences(this);
  private final Map<String, Namespace> jobs = new HashMap<>();
  private final Map<Integer, RankState> byPmiId = new HashMap<>();

  private final MemoryBudget memory;
  private final String host;

  public Exchange(Platform platform, Router router) {
    this.router = router;
    clock = platform.clock();
    random = platform.random();
    memory = platform.memory();
    host = platform.host().name();
  }

  public Namespace open(JobOnHost onHost, JobReporter reporter) {
    Namespace job = new Namespace(this, onHost, reporter, clock);
    jobs.put(onHost.name(), job);
    return job;
  }

  public void receive(Message.ReplyFromHead reply) {
    router.replied(reply);
  }

  /** Takes a message from the Exchange of another Node, or of this one. */
  public void receive(int from, ExchangeMessage message) {
    switch (message) {
      case ExchangeMessage.Arrive arrival -> fences.arrive(from, arrival);
      case ExchangeMessage.Release release -> fences.release(from, release);
      case ExchangeMessage.Piece piece -> fences.add(from, piece);
      case ExchangeMessage.Stalled stalled -> stalledFences.start(stalled.participants());
      case ExchangeMessage.Poll poll -> stalledFences.answer(from, poll.participants());
      case ExchangeMessage.Absent absent -> stalledFences.add(from, absent);
      case ExchangeMessage.ExplainStall stall -> stalledFences.explain(stall);
      case ExchangeMessage.Fetch fetch ->
          job(fetch.job())
              .filter(job -> job.plan().isHere(fetch.rank()))
              .ifPresent(job -> job.rankState(fetch.rank()).serve(from, fetch.known()));
      case ExchangeMessage.Values values ->
          job(values.job())
              .ifPresent(job -> job.remoteRanks().received(values.rank(), values.snapshot()));
    }
  }

  /** The rank with this name, if it was launched here and has not ended. */
  public Optional<RankState> runningRank(Proc proc) {
    return job(proc.job()).flatMap(job -> job.running(proc.rank()));
  }

  /** The rank that was given this PMI id, if it has not ended. */
  public Optional<RankState> runningRank(int pmiId) {
    return Optional.ofNullable(byPmiId.get(pmiId));
  }

  /** How many ranks of all jobs run on this host. */
  public int runningRanks() {
    return byPmiId.size();
  }

  Optional<Namespace> job(String name) {
    return Optional.ofNullable(jobs.get(name));
  }

  /**
   * Gives a rank its PMI id. A PMI client identifies itself only by this positive C int, so it is
   * random.
   */
  int issuePmiId(RankState rankState) {
    while (true) {
      int pmiId = (int) random.getAsLong() & Integer.MAX_VALUE;
      if (pmiId != 0 && byPmiId.putIfAbsent(pmiId, rankState) == null) {
        return pmiId;
      }
    }
  }

  void revokePmiId(int pmiId) {
    byPmiId.remove(pmiId);
  }

  void forget(Namespace job) {
    fences.close(job);
    stalledFences.close(job);
    jobs.remove(job.name());
  }

  MemoryBudget memory() {
    return memory;
  }

  String host() {
    return host;
  }

  /** The reason for a refusal when the memory budget is short. */
  String shortage() {
    return memory.shortage(host);
  }

  Router router() {
    return router;
  }

  Fences fences() {
    return fences;
  }

  StalledFences stalledFences() {
    return stalledFences;
  }
}
