package dev.convene.runtime.core.exchange;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_PROC_ABORTED_BY_SIG;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_PROC_TERM_WO_SYNC;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_AFFECTED_PROC;
import static dev.convene.pmix.standard.Standard.PMIX_EXIT_CODE;
import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.RankValues;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.text.Times;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One rank as the Exchange knows it. It may join several times, in turn or at once: a rank can be a
 * script that runs MPI programs, or a program with two client libraries.
 */
public final class RankState implements RankValues {
  private static final int MAX_SESSIONS = 16;

  private final Namespace job;
  private final int rank;
  private final List<Session> sessions = new ArrayList<>();
  private final Map<String, Value> forThisHost = new LinkedHashMap<>();
  private final Map<String, Value> forOtherHosts = new LinkedHashMap<>();

  /** The Nodes that wait for the rank's next values. */
  private final Set<Integer> fetchers = new LinkedHashSet<>();

  private @Nullable RankServices services;
  private @Nullable Session lastPmi;
  private Session.@Nullable Transport inherited;
  private Clock.Timer dropNotice = Clock.Timer.NONE;
  private long heartbeats;
  private int version;
  private int versionEverywhere;
  private boolean shared;
  private boolean aborted;
  private int pmiId;
  private int unfinalized;
  private boolean joined;
  private boolean committed;
  private boolean ended;

  RankState(Namespace job, int rank) {
    this.job = job;
    this.rank = rank;
  }

  public Namespace job() {
    return job;
  }

  /** How many PMIx heartbeats its sessions have sent. */
  public long heartbeats() {
    return heartbeats;
  }

  void heartbeat() {
    heartbeats++;
  }

  public int rank() {
    return rank;
  }

  /** Lets the rank connect from now on, and returns its PMI id. */
  public int admit(RankServices nodeServices) {
    services = nodeServices;
    pmiId = job.exchange().issuePmiId(this);
    return pmiId;
  }

  /**
   * Starts a session of PMI, unless the rank has too many. MPICH 5 connects again for each MPI
   * session, and finalizes only its last connection. It never uses or closes the earlier ones, so
   * those count as finalized, and are closed when their room is needed.
   */
  public Optional<Session> joinByPmi(Session.Transport transport) {
    if (lastPmi != null && sessions.contains(lastPmi)) {
      lastPmi.supersede();
    }
    Optional<Session> session = join(transport);
    lastPmi = session.orElse(null);
    return session;
  }

  /** Starts a session, unless the rank has too many. */
  public Optional<Session> join(Session.Transport transport) {
    if (sessions.size() == MAX_SESSIONS) {
      sessions.stream()
          .filter(Session::isSuperseded)
          .findFirst()
          .ifPresent(unused -> unused.transport().hangUp());
    }
    if (sessions.size() == MAX_SESSIONS) {
      refuse("it has more than " + MAX_SESSIONS + " connections open");
      return Optional.empty();
    }
    Session session = new Session(this, transport);
    sessions.add(session);
    if (!joined) {
      joined = true;
      job.initBarrier().rankJoined();
    }
    unfinalized++;
    return Optional.of(session);
  }

  /** Notes the connection that the rank was started with, which ends with it even if unused. */
  public void startedWith(Session.Transport connection) {
    inherited = connection;
  }

  /** Fails the job, because the rank's client library cannot be served. */
  public void refuse(String reason) {
    job.reporter()
        .failed(new Failure.Unable("cannot serve rank " + rank + " on " + host() + ": " + reason));
  }

  /** Sends the event of this rank's death to its job family, in a job that keeps going. */
  public void notifyOfDeath(Exit exit) {
    List<Info> details =
        List.of(
            new Info(PMIX_EVENT_AFFECTED_PROC, proc()),
            new Info(PMIX_EXIT_CODE, new Value.Int(DataType.INT, exit.status())));
    Event event =
        new Event(
            exit.signal() == 0 ? PMIX_ERR_PROC_TERM_WO_SYNC : PMIX_ERR_PROC_ABORTED_BY_SIG,
            proc(),
            details);
    var notify = new HeadRequest.Notify(event, Range.SESSION, List.of(), true);
    job.exchange().router().tellHead(proc(), notify);
  }

  /** What the rank has waited for longest, such as "in a fence"; empty if it does not wait. */
  public String waitsFor() {
    return sessions.stream()
        .flatMap(session -> session.waits().stream())
        .map(Wait::reason)
        .findFirst()
        .orElse("");
  }

  /** Whether the rank has asked for an abort, and so is about to exit by itself. */
  public boolean hasAborted() {
    return aborted;
  }

  /**
   * Handles all that the rank has sent. An abort may arrive after the exit, though it was sent
   * first.
   */
  public void catchUp() {
    for (Session session : List.copyOf(sessions)) {
      session.transport().catchUp();
    }
  }

  /** Whether it has joined more often than it has finalized. */
  public boolean isUnfinalized() {
    return unfinalized > 0;
  }

  /**
   * Notes that the process has ended. Its committed values stay, and the requests that wait for it
   * are answered.
   */
  public void end() {
    disconnect();
    changed();
    job.hostKvs().ended();
    job.initBarrier().check(this);
  }

  void abort(int code, String reason) {
    aborted = true;
    job.reporter().failed(new Failure.Aborted(rank, host(), code, reason));
  }

  RankServices services() {
    return requireNonNull(services);
  }

  Proc proc() {
    return new Proc(job.name(), rank);
  }

  /**
   * Sends the rank's values to another Node, as soon as they are newer than the version that it
   * knows.
   */
  void serve(int node, int known) {
    if (version > known) {
      fetchers.remove(node);
      job.exchange()
          .router()
          .send(node, new ExchangeMessage.Values(job.name(), rank, snapshot(false)));
    } else {
      fetchers.add(node);
    }
  }

  /**
   * Whether a fence should carry the rank's values: because it collects them, or because another
   * host may have an old copy.
   */
  boolean needsSending(boolean wanted) {
    return version > versionEverywhere && (wanted || shared);
  }

  /**
   * The values for other hosts. {@code everywhere} says that all hosts of the job will get them.
   */
  Snapshot snapshot(boolean everywhere) {
    shared |= committed;
    versionEverywhere = everywhere ? version : versionEverywhere;
    Set<String> hidden = new HashSet<>(forThisHost.keySet());
    hidden.removeAll(forOtherHosts.keySet());
    return new Snapshot(
        version,
        Map.copyOf(forOtherHosts),
        Set.copyOf(hidden),
        committed,
        joined,
        seemsDone(),
        ended);
  }

  private void changed() {
    version++;
    job.gets().settle(rank);
    List.copyOf(fetchers).forEach(node -> serve(node, -1));
  }

  private String host() {
    return job.placement().hostNameOf(rank);
  }

  void disconnect() {
    ended = true;
    dropNotice.cancel();
    job.exchange().revokePmiId(pmiId);
    pmiId = 0;
    for (Session session : List.copyOf(sessions)) {
      session.transport().hangUp();
    }
    if (inherited != null) {
      inherited.hangUp();
    }
  }

  Status commit(Map<String, Value> local, Map<String, Value> remote) {
    if (!job.quota().take(Quota.growth(forThisHost, local) + Quota.growth(forOtherHosts, remote))) {
      job.notice(job.quota().refusal(rank));
      return Status.OUT_OF_RESOURCE;
    }
    forThisHost.putAll(local);
    forOtherHosts.putAll(remote);
    committed = true;
    changed();
    return Status.SUCCESS;
  }

  void finalized() {
    unfinalized--;
  }

  void resumed() {
    unfinalized++;
  }

  void left(Session session, boolean finalized) {
    sessions.remove(session);
    if (!finalized && !ended) {
      // The rank's exit would fail the job, but a wrapper script may still run while the others
      // spin in MPI.
      dropNotice.cancel();
      dropNotice = job.clock().after(job.stallAfter(), this::reportLostConnection);
    }
  }

  private void reportLostConnection() {
    String lost = "rank " + rank + " on " + host() + " lost its connection ";
    job.notice(
        lost
            + Times.format(job.stallAfter())
            + " ago without finalizing, yet its process still runs; the other ranks may be waiting for it");
  }

  @Override
  public Map<String, Value> visible() {
    return Collections.unmodifiableMap(forThisHost);
  }

  @Override
  public boolean hasCommitted(String key) {
    return key.isEmpty()
        ? committed
        : forThisHost.containsKey(key) || forOtherHosts.containsKey(key);
  }

  @Override
  public boolean seemsDone() {
    return committed && (unfinalized == 0 || sessions.stream().anyMatch(Session::isWaiting));
  }

  boolean isRunning() {
    return pmiId != 0;
  }

  @Override
  public boolean hasJoined() {
    return joined;
  }

  @Override
  public boolean hasEnded() {
    return ended;
  }
}
