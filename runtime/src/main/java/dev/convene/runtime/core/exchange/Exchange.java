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
  private final Map<Integer, RankState> tickets = new HashMap<>();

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
  public void receive(int from, ExchangeMessage exchangeMessage) {
    switch (exchangeMessage) {
      case ExchangeMessage.Arrive arrival -> fences.arrive(from, arrival);
      case ExchangeMessage.Release release ->
          fences.oldest(release.participants()).ifPresent(fence -> fence.release(release.data()));
      case ExchangeMessage.Stalled stalled -> stalledFences.start(stalled.participants());
      case ExchangeMessage.Poll poll -> stalledFences.answer(from, poll.participants());
      case ExchangeMessage.Absent absent -> stalledFences.add(from, absent);
      case ExchangeMessage.Fetch fetch ->
          job(fetch.job())
              .filter(job -> job.roster().isHere(fetch.rank()))
              .ifPresent(job -> job.member(fetch.rank()).serve(from, fetch.known()));
      case ExchangeMessage.Values values ->
          job(values.job())
              .ifPresent(job -> job.mirror().received(values.rank(), values.snapshot()));
    }
  }

  /** The rank with this name, if it was launched here and has not ended. */
  public Optional<RankState> member(Proc proc) {
    return job(proc.job()).flatMap(job -> job.running(proc.rank()));
  }

  /** The rank that was given this ticket, if it has not ended. */
  public Optional<RankState> member(int ticket) {
    return Optional.ofNullable(tickets.get(ticket));
  }

  /** How many ranks are running. */
  public int population() {
    return tickets.size();
  }

  Optional<Namespace> job(String name) {
    return Optional.ofNullable(jobs.get(name));
  }

  /** A PMI client shows nothing but a positive C int, so it is one that cannot be guessed. */
  int issueTicket(RankState rankState) {
    while (true) {
      int ticket = (int) random.getAsLong() & Integer.MAX_VALUE;
      if (ticket != 0 && tickets.putIfAbsent(ticket, rankState) == null) {
        return ticket;
      }
    }
  }

  void revokeTicket(int ticket) {
    tickets.remove(ticket);
  }

  void forget(Namespace job) {
    fences.close(job);
    stalledFences.close(job);
    jobs.remove(job.name());
  }

  Router post() {
    return router;
  }

  Fences fences() {
    return fences;
  }

  StalledFences census() {
    return stalledFences;
  }

  PendingHeadRequests petitions() {
    return headRequests;
  }
}
