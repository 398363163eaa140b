package dev.convene.runtime.exchange;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.hosts.TextFile;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.message.Plea;
import dev.convene.runtime.platform.Storage;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** One client library of one rank, from its joining to the end of its connection. */
public final class Session {
  private static final int MAX_WAITS = 100_000;
  private static final int MAX_REASON = 500;

  /** The connection under a session. */
  public interface Line {
    /** Handles whatever has arrived, now. */
    void catchUp();

    /** Closes the connection, and so the session. */
    void hangUp();
  }

  /**
   * The answer to a get. On success it has all of the owner's values, since clients cache them; the
   * key that was asked for is missing from them if it will never come.
   */
  public record Found(Status status, Proc owner, Map<String, Value> values) {
    static Found nothing(Status status, Proc owner) {
      return new Found(status, owner, Map.of());
    }
  }

  /**
   * How a rank enters a fence.
   *
   * @param purpose tells a connect, a group and so on from a plain fence of the same ranks
   * @param collect whether its values are to be brought to the other hosts
   */
  public record Terms(String purpose, boolean collect, Optional<Duration> limit) {
    public static final Terms PLAIN = new Terms("", false, Optional.empty());
  }

  /** How a fence ended, and a number that no other fence of the pool has. */
  public record Passage(Status status, long number) {
    static Passage of(Status status) {
      return new Passage(status, 0);
    }
  }

  private final Member member;
  private final Line line;
  private final Set<Wait> waits = new LinkedHashSet<>();
  private boolean finalized;

  Session(Member member, Line line) {
    this.member = member;
    this.line = line;
  }

  public Namespace job() {
    return member.job();
  }

  public int rank() {
    return member.rank();
  }

  public Proc proc() {
    return member.proc();
  }

  /** Publishes values for this host's ranks and for those of other hosts. */
  public Status commit(Map<String, Value> local, Map<String, Value> remote) {
    return member.commit(local, remote);
  }

  /**
   * Answers when all the participants have entered, of whatever jobs. None at all means this whole
   * job.
   */
  public void fence(List<Proc> participants, Terms terms, Consumer<Passage> answer) {
    meet(
        participants,
        status -> answer.accept(Passage.of(status)),
        () -> job().exchange().fences().enter(this, participants, terms, answer));
  }

  /** Answers when the owner has committed the key, or never can. A limit of zero does not wait. */
  public void get(Proc owner, String key, Optional<Duration> limit, Consumer<Found> answer) {
    withGets(owner, answer, gets -> gets.ask(this, owner, key, limit, answer));
  }

  /** Answers with all that the owner has committed by now. */
  public void refresh(Proc owner, Consumer<Found> answer) {
    withGets(owner, answer, gets -> gets.refresh(this, owner, answer));
  }

  /** Whether it is held for a debugger, and is not to be served until {@code resume} is run. */
  public boolean isHeld(Runnable resume) {
    return member.warden().holds(resume);
  }

  /** Asks the Head. */
  public void plead(Plea plea, Consumer<Plea.Reply> answer) {
    if (waits.size() >= MAX_WAITS) {
      answer.accept(Plea.Reply.of(Status.OUT_OF_RESOURCE));
    } else {
      job()
          .exchange()
          .petitions()
          .ask(
              job()
                  .waits()
                  .start(
                      this,
                      plea instanceof Plea.Lookup
                          ? "for a name to be published"
                          : plea instanceof Plea.Spawn ? "for a spawn" : "for the pool's answer"),
              proc(),
              plea,
              answer);
    }
  }

  /** Hands over events with these codes, or with none, all; first those that have been kept. */
  public void subscribe(List<Integer> codes, Consumer<Event> receiver) {
    job().events().subscribe(this, codes, receiver);
  }

  /** {@code all} takes back a subscription that named no codes. */
  public void unsubscribe(List<Integer> codes, boolean all) {
    job().events().unsubscribe(this, codes, all);
  }

  /** Adds to the rank's output. It fails when too much of that is unread. */
  public Status log(StreamName stream, String text) {
    return member.warden().print(stream, RawText.encode(text.endsWith("\n") ? text : text + "\n"))
        ? Status.SUCCESS
        : Status.OUT_OF_RESOURCE;
  }

  /** Tells the user why a request was refused, since a status cannot. */
  public void complain(String text) {
    job().supervisor().notice("rank " + rank() + " " + text);
  }

  /** The rank is about to wait for all ranks of its host to join, by means of its own. */
  public void awaitNeighbours() {
    job().rollCall().attend(this);
  }

  public void abort(int code, String reason) {
    String brief = reason.length() > MAX_REASON ? reason.substring(0, MAX_REASON) + "..." : reason;
    member.abort(code, RawText.printable(brief.strip()));
  }

  public Status removeAtEnd(Storage.Litter litter) {
    if (!job()
        .quota()
        .take(
            Quota.weight(litter.path())
                + litter.spared().stream().mapToLong(Quota::weight).sum())) {
      return Status.OUT_OF_RESOURCE;
    }
    member.warden().removeAtEnd(litter);
    return Status.SUCCESS;
  }

  /** A file that the rank has named. */
  public TextFile.Reader files() {
    return member.warden();
  }

  /** The client has finalized, so the rank may end. */
  public void finish() {
    if (!finalized) {
      finalized = true;
      member.finalized();
    }
  }

  /** The connection has ended. */
  public void close() {
    for (Wait wait : List.copyOf(waits)) {
      wait.end();
    }
    job().events().forget(this);
    member.left(this, finalized);
  }

  Member member() {
    return member;
  }

  Line line() {
    return line;
  }

  Set<Wait> waits() {
    return waits;
  }

  boolean isWaiting() {
    return !waits.isEmpty();
  }

  private void withGets(Proc owner, Consumer<Found> answer, Consumer<Gets> ask) {
    meet(
        List.of(owner),
        status -> answer.accept(Found.nothing(status, owner)),
        () -> ask.accept(job().exchange().job(owner.job()).orElseThrow().gets()));
  }

  /**
   * Goes on when this Node knows the jobs of these processes, for which it may have to ask the
   * Head.
   */
  private void meet(List<Proc> procs, Consumer<Status> failed, Runnable then) {
    if (waits.size() >= MAX_WAITS) {
      failed.accept(Status.OUT_OF_RESOURCE);
    } else if (strangers(procs).isEmpty()) {
      then.run();
    } else {
      plead(
          new Plea.Meet(strangers(procs)),
          reply -> {
            if (strangers(procs).isEmpty()) {
              then.run();
            } else {
              failed.accept(Status.NOT_FOUND);
            }
          });
    }
  }

  private List<String> strangers(List<Proc> procs) {
    Set<String> jobs = new LinkedHashSet<>();
    for (Proc proc : procs) {
      if (job().exchange().job(proc.job()).isEmpty()) {
        jobs.add(proc.job());
      }
    }
    return List.copyOf(jobs);
  }
}
