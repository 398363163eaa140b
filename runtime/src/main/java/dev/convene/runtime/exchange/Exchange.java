package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Note;
import dev.convene.runtime.platform.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/** The jobs that one Node serves, and the only way in for their ranks. */
public final class Exchange {
  private final Clock clock;
  private final LongSupplier random;
  private final Post post;
  private final Petitions petitions;
  private final Fences fences = new Fences(this);
  private final Census census = new Census(this);
  private final Map<String, Namespace> jobs = new HashMap<>();
  private final Map<Integer, Member> tickets = new HashMap<>();

  public Exchange(Clock clock, LongSupplier random, Post post) {
    this.post = post;
    petitions = new Petitions(post);
    this.clock = clock;
    this.random = random;
  }

  public Namespace open(Roster roster, Supervisor supervisor) {
    Namespace job =
        new Namespace(
            this,
            roster,
            new Waits(clock, roster.launch().spec().patience().stallAfter(), supervisor));
    jobs.put(roster.name(), job);
    return job;
  }

  public void receive(Message.Answer answer) {
    petitions.answered(answer);
  }

  /** Takes a note from another Node. One about a job that has closed crossed its end on the way. */
  public void receive(int from, Note note) {
    switch (note) {
      case Note.Arrive arrival -> fences.arrive(from, arrival);
      case Note.Release release ->
          fences.oldest(release.party()).ifPresent(fence -> fence.release(release.cargo()));
      case Note.Stalled stalled -> census.start(stalled.party());
      case Note.Poll poll -> census.answer(from, poll.party());
      case Note.Absent absent -> census.add(from, absent);
      case Note.Fetch fetch ->
          job(fetch.job())
              .filter(job -> job.roster().isHere(fetch.rank()))
              .ifPresent(job -> job.member(fetch.rank()).serve(from, fetch.known()));
      case Note.Values values ->
          job(values.job())
              .ifPresent(job -> job.mirror().received(values.rank(), values.snapshot()));
    }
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

  void forget(Namespace job) {
    fences.close(job);
    census.close(job);
    jobs.remove(job.name());
  }

  Post post() {
    return post;
  }

  Fences fences() {
    return fences;
  }

  Census census() {
    return census;
  }

  Petitions petitions() {
    return petitions;
  }
}
