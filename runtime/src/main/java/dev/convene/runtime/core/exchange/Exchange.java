package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/** The jobs that one Node serves, and the only way in for their ranks. */
public final class Exchange {
  private final Clock clock;
  private final LongSupplier random;
  private final Router router;
  private final PendingHeadRequests headRequests;
  private final Fences fences = new Fences(this);
  private final StalledFences stalledFences = new StalledFences(this);
  private final Map<String, Namespace> jobs = new HashMap<>();
  private final Map<Integer, RankState> byPmiId = new HashMap<>();

  public Exchange(Clock clock, LongSupplier random, Router router) {
    this.router = router;
    headRequests = new PendingHeadRequests(router);
    this.clock = clock;
    this.random = random;
  }

  public Namespace open(JobOnHost onHost, JobReporter reporter) {
    Namespace job =
        new Namespace(
            this,
            onHost,
            new Waits(clock, onHost.launch().spec().patience().stallAfter(), reporter));
    jobs.put(onHost.name(), job);
    return job;
  }

  public void receive(Message.ReplyFromHead answer) {
    headRequests.answered(answer);
  }

  /** Takes a note from another Node. One about a job that has closed crossed its end on the way. */
  public void receive(int from, ExchangeMessage message) {
    switch (message) {
      case ExchangeMessage.Arrive arrival -> fences.arrive(from, arrival);
      case ExchangeMessage.Release release ->
          fences.oldest(release.participants()).ifPresent(fence -> fence.release(release.data()));
      case ExchangeMessage.Stalled stalled -> stalledFences.start(stalled.participants());
      case ExchangeMessage.Poll poll -> stalledFences.answer(from, poll.participants());
      case ExchangeMessage.Absent absent -> stalledFences.add(from, absent);
      case ExchangeMessage.Fetch fetch ->
          job(fetch.job())
              .filter(job -> job.onHost().isHere(fetch.rank()))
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

  /** The rank that was given this ticket, if it has not ended. */
  public Optional<RankState> runningRank(int pmiId) {
    return Optional.ofNullable(byPmiId.get(pmiId));
  }

  /** How many ranks are running. */
  public int runningRanks() {
    return byPmiId.size();
  }

  Optional<Namespace> job(String name) {
    return Optional.ofNullable(jobs.get(name));
  }

  /** A PMI client shows nothing but a positive C int, so it is one that cannot be guessed. */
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

  Router router() {
    return router;
  }

  Fences fences() {
    return fences;
  }

  StalledFences stalledFences() {
    return stalledFences;
  }

  PendingHeadRequests petitions() {
    return headRequests;
  }
}
