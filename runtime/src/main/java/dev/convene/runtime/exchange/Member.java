package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.platform.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One rank as the Exchange knows it. It may join several times, in turn or at once: a rank can be a
 * script that runs MPI programs, or a program with two client libraries.
 */
public final class Member {
  private static final int MAX_SESSIONS = 16;

  private final Namespace job;
  private final int rank;
  private final List<Session> sessions = new ArrayList<>();
  private final Map<String, Value> forThisHost = new LinkedHashMap<>();
  private final Map<String, Value> forOtherHosts = new LinkedHashMap<>();
  private Clock.Timer dropNotice = Clock.Timer.NONE;
  private int ticket;
  private int unfinalized;
  private boolean joined;
  private boolean committed;
  private boolean ended;

  Member(Namespace job, int rank) {
    this.job = job;
    this.rank = rank;
  }

  public Namespace job() {
    return job;
  }

  public int rank() {
    return rank;
  }

  /** Lets the rank connect from now on, and returns the ticket by which a PMI client does. */
  public int admit() {
    ticket = job.exchange().issueTicket(this);
    return ticket;
  }

  /** Starts a session, unless the rank has too many. */
  public Optional<Session> join(Session.Line line) {
    if (sessions.size() == MAX_SESSIONS) {
      refuse("it has more than " + MAX_SESSIONS + " connections open");
      return Optional.empty();
    }
    Session session = new Session(this, line);
    sessions.add(session);
    joined = true;
    unfinalized++;
    return Optional.of(session);
  }

  public void refuse(String reason) {
    job.supervisor().refused(rank, reason);
  }

  /** Hears all that the rank has sent: its abort and its exit race, and the abort was first. */
  public void catchUp() {
    for (Session session : List.copyOf(sessions)) {
      session.line().catchUp();
    }
  }

  /** Whether it has joined more often than it has finalized. */
  public boolean isUnfinalized() {
    return unfinalized > 0;
  }

  /** The process has ended. What it committed stays, and whoever waits for more is told. */
  public void end() {
    dismiss();
    job.gets().settle(this);
    job.fences().ended(this);
    job.hostBoard().ended();
  }

  void dismiss() {
    ended = true;
    dropNotice.cancel();
    job.exchange().revokeTicket(ticket);
    ticket = 0;
    for (Session session : List.copyOf(sessions)) {
      session.line().hangUp();
    }
  }

  Status commit(Map<String, Value> local, Map<String, Value> remote) {
    if (!job.quota().take(Quota.growth(forThisHost, local) + Quota.growth(forOtherHosts, remote))) {
      job.supervisor().notice(Quota.refusal(rank));
      return Status.OUT_OF_RESOURCE;
    }
    forThisHost.putAll(local);
    forOtherHosts.putAll(remote);
    committed = true;
    job.gets().settle(this);
    return Status.SUCCESS;
  }

  void finalized() {
    unfinalized--;
  }

  void left(Session session, boolean finalized) {
    sessions.remove(session);
    if (!finalized && !ended) {
      // Its exit will fail the job, but a wrapper may hide that while the others spin in MPI.
      dropNotice.cancel();
      dropNotice =
          job.waits()
              .afterStall(
                  () ->
                      job.supervisor()
                          .notice(
                              "rank "
                                  + rank
                                  + " on "
                                  + job.roster().placement().hostNameOf(rank)
                                  + " lost its connection "
                                  + job.waits().stallTime()
                                  + " ago without finalizing, yet its process still runs; the other ranks may be waiting for it"));
    }
  }

  /** What ranks on its own host may read. */
  Map<String, Value> visible() {
    return Collections.unmodifiableMap(forThisHost);
  }

  /**
   * Whether it has committed this key, in any scope; for the empty key, whether anything at all.
   */
  boolean hasCommitted(String key) {
    return key.isEmpty()
        ? committed
        : forThisHost.containsKey(key) || forOtherHosts.containsKey(key);
  }

  /** Whether it has said its piece, and now waits for others or has finalized. */
  boolean seemsDone() {
    return committed && (unfinalized == 0 || sessions.stream().anyMatch(Session::isWaiting));
  }

  boolean isRunning() {
    return ticket != 0;
  }

  boolean hasJoined() {
    return joined;
  }

  boolean hasEnded() {
    return ended;
  }
}
