package dev.convene.runtime.core.exchange;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One client library of one rank, from when it joins until its connection ends. The wire protocols
 * call only this class to serve a request.
 */
public final class Session {
  private static final int MAX_WAITS = 100_000;
  private static final int MAX_REASON = 500;

  /** The connection under a session. */
  public interface Transport {
    /** Handles whatever has arrived, now. */
    void catchUp();

    /** Closes the connection, and so the session. */
    void hangUp();
  }

  /**
   * The answer to a get. On success it has all of the owner's values, since clients cache them; the
   * key that was asked for is missing from them if it will never come.
   */
  public record GetResult(Status status, Proc owner, Map<String, Value> values) {
    static GetResult nothing(Status status, Proc owner) {
      return new GetResult(status, owner, Map.of());
    }
  }

  /**
   * How a rank enters a fence.
   *
   * @param purpose tells a connect, a group and so on from a plain fence of the same ranks
   * @param collect whether its values are to be brought to the other hosts
   */
  public record FenceOptions(String purpose, boolean collect, Optional<Duration> limit) {
    public static final FenceOptions PLAIN = new FenceOptions("", false, Optional.empty());
  }

  /** How a fence ended, and a number that no other fence of the pool has. */
  public record FenceResult(Status status, long number) {
    static FenceResult of(Status status) {
      return new FenceResult(status, 0);
    }
  }

  private final RankState rankState;
  private final Transport transport;
  private final Set<Wait> waits = new LinkedHashSet<>();
  // These two are made on first use, so that other jobs do not load their classes.
  private @Nullable Monitors monitors;
  private @Nullable Pulls pulls;

  private boolean finalized;
  private boolean superseded;
  private boolean slowEventsReported;

  Session(RankState rankState, Transport transport) {
    this.rankState = rankState;
    this.transport = transport;
  }

  public Namespace job() {
    return rankState.job();
  }

  public int rank() {
    return rankState.rank();
  }

  public Proc proc() {
    return rankState.proc();
  }

  /** The number of this host in the pool. */
  public int node() {
    return job().exchange().router().self;
  }

  /** Publishes values for this host's ranks and for those of other hosts. */
  public Status commit(Map<String, Value> local, Map<String, Value> remote) {
    return rankState.commit(local, remote);
  }

  /**
   * Answers when all participants have entered. They may be of several jobs; an empty list means
   * this whole job.
   */
  public void fence(List<Proc> participants, FenceOptions options, Consumer<FenceResult> answer) {
    whenJobsKnown(
        participants,
        status -> answer.accept(FenceResult.of(status)),
        () -> job().exchange().fences().enter(this, participants, options, answer));
  }

  /** Answers when the owner has committed the key, or never can. A limit of zero does not wait. */
  public void get(Proc owner, String key, Optional<Duration> limit, Consumer<GetResult> answer) {
    withGets(owner, answer, gets -> gets.ask(this, owner, key, limit, answer));
  }

  /** Answers with all that the owner has committed by now. */
  public void refresh(Proc owner, Consumer<GetResult> answer) {
    withGets(owner, answer, gets -> gets.refresh(this, owner, answer));
  }

  /** Whether it is held for a debugger, and is not to be served until {@code resume} is run. */
  public boolean isHeld(Runnable resume) {
    return rankState.services().holds(resume);
  }

  /** Answers with the host's hwloc topology, if there is one for this rank. */
  public void topology(RankServices.TopologyForm form, Consumer<Optional<String>> answer) {
    rankState.services().topology(form, answer);
  }

  /** What the Node does for this rank. */
  public RankServices services() {
    return rankState.services();
  }

  /** Answers with what the Node finds out on a worker, unless the session ends first. */
  public <T> void await(String reason, Consumer<Consumer<T>> work, Consumer<T> answer) {
    Wait wait = new Wait(this, reason);
    work.accept(value -> wait.answer(() -> answer.accept(value)));
  }

  /** Answers with the job of this name, if the pool has it. */
  public void withJob(String name, Consumer<Status> failed, Consumer<Namespace> answer) {
    whenJobsKnown(
        List.of(Proc.all(name)), failed, () -> answer.accept(job().otherJob(name).orElseThrow()));
  }

  /** Sends a request to the Head, and answers with its reply. */
  public void askHead(HeadRequest request, Consumer<HeadRequest.Reply> answer) {
    if (hasTooManyWaits()) {
      answer.accept(HeadRequest.Reply.of(Status.OUT_OF_RESOURCE));
    } else {
      String reason =
          request instanceof HeadRequest.Lookup
              ? "for a name to be published"
              : request instanceof HeadRequest.Spawn ? "for a spawn" : "for the pool's answer";
      Wait wait = new Wait(this, reason);
      if (request instanceof HeadRequest.Notify) {
        wait.after(job().stallAfter(), this::reportSlowEvents);
      }
      job().exchange().router().askHead(wait, proc(), request, answer);
    }
  }

  /**
   * Subscribes to the events with these codes, or to all if there is no code. Kept events come
   * first.
   */
  public void subscribe(List<Integer> codes, Consumer<Event> receiver) {
    job().events().subscribe(this, codes, receiver);
  }

  /** Unsubscribes from these codes. {@code all} also ends a subscription that named no codes. */
  public void unsubscribe(List<Integer> codes, boolean all) {
    job().events().unsubscribe(this, codes, all);
  }

  /** Adds to the rank's output. It fails when too much of that is unread. */
  public Status log(StreamName stream, String text) {
    byte[] lines = RawText.encode(text.endsWith("\n") ? text : text + "\n");
    return rankState.services().print(stream, lines) ? Status.SUCCESS : Status.OUT_OF_RESOURCE;
  }

  public Monitors monitors() {
    if (monitors == null) {
      monitors = new Monitors(this);
    }
    return monitors;
  }

  public Pulls pulls() {
    if (pulls == null) {
      pulls = new Pulls(this);
    }
    return pulls;
  }

  public void heartbeat() {
    rankState.heartbeat();
  }

  /** Tells the user why a request was refused, since a status cannot. */
  public void notice(String text) {
    job().notice("rank " + rank() + " " + text);
  }

  /** Notes that the rank is about to wait, in shared memory, for all ranks of its host to join. */
  public void awaitLocalRanks() {
    job().initBarrier().enter(this);
  }

  public void abort(int code, String reason) {
    String brief = reason.length() > MAX_REASON ? reason.substring(0, MAX_REASON) + "..." : reason;
    rankState.abort(code, RawText.printable(brief.strip()));
  }

  public Status removeAtEnd(Storage.Cleanup cleanup) {
    long ignored = cleanup.ignored().stream().mapToLong(Quota::weight).sum();
    if (!job().quota().take(Quota.weight(cleanup.path()) + ignored)) {
      return Status.OUT_OF_RESOURCE;
    }
    rankState.services().removeAtEnd(cleanup);
    return Status.SUCCESS;
  }

  /** Reads the files that the rank names. Neither callback runs if the session ends first. */
  public <T> void read(
      RankServices.Reading<T> reading, Consumer<T> done, Consumer<JobException> failed) {
    Wait wait = new Wait(this, "for a file of its spawn");
    rankState
        .services()
        .read(
            reading,
            value -> wait.answer(() -> done.accept(value)),
            cause -> wait.answer(() -> failed.accept(cause)));
  }

  /** The client has finalized, so the rank may end. */
  public void finish() {
    endMonitorsAndPulls();
    if (!finalized) {
      finalized = true;
      rankState.finalized();
    }
  }

  /**
   * The client uses the session after its finalize, or after a newer session has superseded it. So
   * it must finalize again.
   */
  public void resume() {
    superseded = false;
    if (finalized) {
      finalized = false;
      rankState.resumed();
    }
  }

  /** The connection has ended. */
  public void close() {
    for (Wait wait : List.copyOf(waits)) {
      wait.end();
    }
    endMonitorsAndPulls();
    job().events().forget(this);
    rankState.left(this, finalized);
  }

  /** The client seems to have left this session for a newer one, unless it waits in it. */
  void supersede() {
    if (!isWaiting()) {
      superseded = true;
      finish();
    }
  }

  boolean isSuperseded() {
    return superseded;
  }

  RankState rankState() {
    return rankState;
  }

  Transport transport() {
    return transport;
  }

  Set<Wait> waits() {
    return waits;
  }

  boolean isWaiting() {
    return !waits.isEmpty();
  }

  private void endMonitorsAndPulls() {
    if (monitors != null) {
      monitors.cancel("");
    }
    if (pulls != null) {
      pulls.endAll();
    }
  }

  private boolean hasTooManyWaits() {
    if (waits.size() >= MAX_WAITS) {
      notice("has " + MAX_WAITS + " requests open, which is the limit");
    }
    return waits.size() >= MAX_WAITS;
  }

  private void reportSlowEvents() {
    if (!slowEventsReported) {
      slowEventsReported = true;
      job().reportStall(RankSet.of(rank()), "for other hosts to take its events");
    }
  }

  private void withGets(Proc owner, Consumer<GetResult> answer, Consumer<Gets> ask) {
    withJob(
        owner.job(),
        status -> answer.accept(GetResult.nothing(status, owner)),
        job -> ask.accept(job.gets()));
  }

  /**
   * Runs {@code then} once this Node knows the jobs of these processes. It asks the Head for those
   * that it lacks.
   */
  private void whenJobsKnown(List<Proc> procs, Consumer<Status> failed, Runnable then) {
    if (hasTooManyWaits()) {
      failed.accept(Status.OUT_OF_RESOURCE);
    } else if (unknownJobs(procs).isEmpty()) {
      then.run();
    } else {
      askHead(
          new HeadRequest.DescribeJobs(unknownJobs(procs)),
          reply -> {
            if (unknownJobs(procs).isEmpty()) {
              then.run();
            } else {
              failed.accept(Status.NOT_FOUND);
            }
          });
    }
  }

  private List<String> unknownJobs(List<Proc> procs) {
    Set<String> jobs = new LinkedHashSet<>();
    for (Proc proc : procs) {
      if (job().exchange().job(proc.job()).isEmpty()) {
        jobs.add(proc.job());
      }
    }
    return List.copyOf(jobs);
  }
}
