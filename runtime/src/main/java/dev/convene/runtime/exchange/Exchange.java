package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/** The jobs that one Node serves, and the only way in for their ranks. */
public final class Exchange {
  private final Clock clock;
  private final LongSupplier random;
  private final Map<String, Namespace> jobs = new HashMap<>();
  private final Map<Integer, Member> tickets = new HashMap<>();

  public Exchange(Clock clock, LongSupplier random) {
    this.clock = clock;
    this.random = random;
  }

  public Namespace open(Roster roster, Duration stallAfter, Supervisor supervisor) {
    Namespace job =
        new Namespace(this, roster, new Waits(clock, stallAfter, supervisor), supervisor);
    jobs.put(roster.name(), job);
    return job;
  }

  /** The rank with this name, if it was launched here and has not ended. */
  public Optional<Member> member(Proc proc) {
    return job(proc.job()).flatMap(job -> job.running(proc.rank()));
  }

  /** The rank that was given this ticket, if it has not ended. */
  public Optional<Member> member(int ticket) {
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
  int issueTicket(Member member) {
    while (true) {
      int ticket = (int) random.getAsLong() & Integer.MAX_VALUE;
      if (ticket != 0 && tickets.putIfAbsent(ticket, member) == null) {
        return ticket;
      }
    }
  }

  void revokeTicket(int ticket) {
    tickets.remove(ticket);
  }

  void forget(String name) {
    jobs.remove(name);
  }
}
