package dev.convene.runtime.exchange;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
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

  /** Publishes values for this host's ranks and for those of other hosts. */
  public Status commit(Map<String, Value> local, Map<String, Value> remote) {
    return member.commit(local, remote);
  }

  /** Answers when all the participants have entered. None at all means the whole job. */
  public void fence(
      List<Proc> participants, boolean collect, Optional<Duration> limit, Consumer<Status> answer) {
    if (waits.size() >= MAX_WAITS) {
      answer.accept(Status.OUT_OF_RESOURCE);
    } else {
      job()
          .exchange()
          .fences()
          .enter(this, participants, new Fence.Terms("", collect, limit), answer);
    }
  }

  /** Answers when the owner has committed the key, or never can. A limit of zero does not wait. */
  public void get(Proc owner, String key, Optional<Duration> limit, Consumer<Found> answer) {
    withGets(owner, answer, gets -> gets.ask(this, owner, key, limit, answer));
  }

  /** Answers with all that the owner has committed by now. */
  public void refresh(Proc owner, Consumer<Found> answer) {
    withGets(owner, answer, gets -> gets.refresh(this, owner, answer));
  }

  private void withGets(Proc owner, Consumer<Found> answer, Consumer<Gets> ask) {
    Optional<Namespace> ownersJob = job().exchange().job(owner.job());
    if (ownersJob.isEmpty()) {
      answer.accept(Found.nothing(Status.NOT_FOUND, owner));
    } else if (waits.size() >= MAX_WAITS) {
      answer.accept(Found.nothing(Status.OUT_OF_RESOURCE, owner));
    } else {
      ask.accept(ownersJob.get().gets());
    }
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
    member.removeAtEnd(litter);
    return Status.SUCCESS;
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
}
