package dev.convene.runtime.core.message;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.GpuScope;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.placement.Reserved;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that the Head and the Nodes say to each other, in memory or over a link.
 *
 * <p>The messages of one job, in order:
 *
 * <ol>
 *   <li>{@link Launch} goes down to every Node that has ranks at or under it.
 *   <li>{@link Wrote} goes up and {@link Credit} comes back, one hop at a time. {@link Input} goes
 *       down and {@link InputTaken} comes back. Fences and gets travel as {@link Routed}.
 *   <li>{@link Exited} goes up in batches. {@link Failed} goes up at once, and the Head answers it
 *       with {@link Stop}.
 *   <li>{@link Finished} goes up once from each of those Nodes, after all its output and exits.
 *   <li>{@link Close} goes down, and the Nodes forget the job.
 * </ol>
 *
 * <p>A link keeps the order of its messages, and loses none unless it breaks. There is no order
 * between links, so the first failure to reach the Head need not be the first that happened; see
 * {@link TimedFailure}.
 *
 * <p>Caveats: a message may arrive after its job has ended, and is then dropped. The links encode
 * these records by reflection, so a new one needs no codec. It does need a branch in each dispatch
 * on its way, since those throw {@link #unexpected} for a kind that they do not know.
 */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface Message {
  /** The error for a dispatch that has no branch for this message. */
  default IllegalStateException unexpected() {
    return new IllegalStateException("unexpected message " + getClass().getSimpleName());
  }

  /** From the Head, through each Node that has ranks of the job at or under it. */
  sealed interface Down extends Message {
    int job();
  }

  /** Toward the Head. Each Node on the way merges what its children say with its own. */
  sealed interface Up extends Message {}

  /** A message toward the Head about one job. */
  sealed interface Report extends Up {
    int job();
  }

  /** From the Head to one Node. */
  sealed interface Directed extends Message {
    int node();
  }

  /** From one Node's Exchange to another's. */
  record Routed(int from, int to, ExchangeMessage body) implements Message {
    /** In place of {@code to}: each child that is sent the message, which is encoded only once. */
    public static final int CHILDREN = -1;
  }

  /**
   * Starts a job.
   *
   * @param name the job's PMIx namespace
   * @param blobs what each launch plugin has prepared for the job
   * @param reserved by Node, what the job must leave to other jobs
   */
  record Launch(
      int job,
      String name,
      JobSpec spec,
      Placement placement,
      Map<String, byte[]> blobs,
      Map<Integer, Reserved> reserved,
      Optional<Parent> parent)
      implements Down {

    /** Whether a rank is a debugger's daemon, which is never held. */
    public boolean isDaemon(int rank) {
      return spec.apps()
          .get(placement.appOf(rank))
          .environment()
          .chosen()
          .containsKey(Feature.DEBUG_TARGET);
    }

    /**
     * The same launch as a spawned job. It gets its parent's blobs, so that the two jobs can
     * communicate over a fabric.
     */
    public Launch spawnedBy(Parent origin, Map<String, byte[]> inherited) {
      return new Launch(job, name, spec, placement, inherited, reserved, Optional.of(origin));
    }

    public RankOffsets offsets() {
      return parent.isPresent() ? parent.get().offsets() : RankOffsets.NONE;
    }

    public Reserved reservedOn(int node) {
      return reserved.getOrDefault(node, Reserved.NONE);
    }
  }

  /** The rank that spawned a job, and the PMI keys that it gave the job. */
  record Parent(Proc proc, Map<String, String> kvs, RankOffsets offsets) {}

  /** Tells a Node, and the Nodes on the way to it, of a job that may have no rank there. */
  record DescribeJob(int node, Launch launch) implements Directed {}

  /** A rank asks something of the Head. */
  record RequestToHead(int node, int id, Proc asker, HeadRequest request) implements Up {}

  /** The Head's reply to the request with this id. */
  record ReplyFromHead(int node, int id, HeadRequest.Reply reply) implements Directed {}

  /**
   * An event for some ranks. If it is {@code kept}, handlers that are registered later get it too.
   */
  record DeliverEvent(int job, Event event, RankSet ranks, boolean kept) implements Down {}

  /** Asks for {@link EventsTaken} when the events before it have reached every host of the job. */
  record AwaitEvents(int job) implements Down {}

  /** The answer, for this Node and all under it. */
  record EventsTaken(int job) implements Report {}

  /** A request from {@code ps}, {@code top}, {@code why} or a tool, for each host of the job. */
  record Inspect(int job, int id, InspectRequest request) implements Down {}

  /** The answer of one host, which is given by its index in the placement. */
  record Inspected(int job, int id, int host, Inspection inspection) implements Report {}

  /** What one host's ranks have used, in a job that asked. */
  record UsageReport(int job, Map<Integer, ResourceUsage> ranks) implements Report {}

  /** All ranks of a spawned job at and under this Node have been started. */
  record Started(int job) implements Report {}

  /** Slurm has sent this signal to a host of a job that may be restarted. */
  record SignalledBySlurm(int job, Signal signal) implements Report {}

  /** Pass a signal on to these ranks. */
  record SendSignal(int job, Signal signal, RankSet ranks) implements Down {}

  /** End the ranks: with this signal, and after the job's grace with SIGKILL. */
  record Stop(int job, Signal signal) implements Down {}

  /** Gives back credit for output that was passed on. It travels one hop only. */
  record Credit(int job, StreamName stream, int bytes) implements Down {}

  /**
   * Bytes for the ranks that read stdin; no bytes mean the end of the input. No more come until
   * {@link InputTaken}.
   */
  record Input(int job, byte[] bytes) implements Down {}

  /** Asks one Node for a chunk of its nth file, or with {@code CLOCK} only for its time. */
  record FetchFile(int job, int node, int file, long offset) implements Down {
    public static final int CLOCK = -1;
  }

  /** The answer, with the Node's time of day. Past the last file, the name is empty. */
  record FileChunk(int job, int node, long micros, String name, byte[] bytes) implements Report {
    public static FileChunk ofLostHost(FetchFile fetch) {
      return new FileChunk(fetch.job(), fetch.node(), -1, "", new byte[0]);
    }

    public boolean isOfLostHost() {
      return micros < 0;
    }
  }

  /** The next piece of the files that a job stages. It starts at the root Node. */
  record StagePiece(int job, List<StagePart> parts, boolean last) implements Down {}

  /** One more {@link StagePiece} has been written on every host at and under this Node. */
  record StageCredit(int job) implements Report {}

  /** The job has ended on every host, so no rank will ask for its values again. */
  record Close(int job) implements Down {}

  /**
   * These Nodes, by their numbers, are up.
   *
   * @param addresses where those listen that can take another parent
   */
  record Ready(Map<Integer, Host> hosts, Map<Integer, String> addresses) implements Up {}

  /**
   * Adds Nodes to the tree, in the order of their numbers. It goes down to every Node. Each new one
   * answers with {@link Ready}, or its parent with {@link Lost}.
   */
  record Attach(List<Joiner> joiners) implements Message {}

  /** Has the root run the starter for a host, where no other Node may. It makes no link. */
  record StartHost(int id, HostEntry host) implements Message {}

  /** The answer to {@link StartHost}: where the host's process listens. */
  record HostListens(int id, String address) implements Up {}

  /** The other answer to {@link StartHost}. */
  record HostNotStarted(int id, String reason) implements Up {}

  /** No rank is left of the Nodes that this Node's process has been before. */
  record FormerRanksEnded(int node) implements Up {}

  /** Has a Node end its ranks and close its links. Its parent then sends {@link Lost}. */
  record Leave(int node, Scope scope) implements Directed {
    /** What ends. A process that does not end waits for a new parent. */
    public enum Scope {
      /** Only the links. */
      LINKS,
      /** The Node's process. */
      HOST,
      /** The processes of the Node and of all under it. */
      SUBTREE
    }
  }

  /**
   * How the commands that users have run at a rendezvous must end. It goes to the process of every
   * Node, just before the pool closes.
   */
  record ExitWith(int status, String reason) implements Message {}

  /** A Node's answer to the first {@link ExitWith} that it gets. */
  record ExitHeard(int node) implements Up {}

  /** Asks for {@link HardwareFound}. It goes down to every Node. */
  record FindHardware() implements Message {}

  /** The same for one Node, which has joined since. */
  record FindHardwareOn(int node) implements Directed {}

  /** One Node's GPUs, network cards and memory. */
  record HardwareFound(int node, Hardware hardware, GpuScope scope) implements Up {}

  /** A Node is gone, and the numbers of all under it are void. */
  record Lost(int node, String reason) implements Up {}

  /** Slurm has told the ranks at or under this Node to end. */
  record EndedBySlurm(Signal signal) implements Up {}

  /** Slurm has sent this signal to the root. It goes down to every Node. */
  record RelayedSignal(Signal signal) implements Message {}

  /** A notice for the user about the pool itself. */
  record PoolNotice(String text) implements Up {}

  /**
   * A rank wrote something.
   *
   * @param continued whether it is a piece of a long line, whose rest follows in this stream
   */
  record Wrote(int job, Output output, boolean continued) implements Report {}

  /**
   * These ranks have been reaped.
   *
   * @param joined those of them that had joined their job
   */
  record Exited(int job, Map<Exit, RankSet> exits, RankSet joined) implements Report {}

  /** The job cannot succeed. This is never sent for a rank that Convene has stopped. */
  record Failed(int job, TimedFailure cause) implements Report {}

  /** A notice for the user about a job. */
  record Notice(int job, NoticeLevel level, String text) implements Report {}

  /** The last {@link Input} has been taken. {@code wantsMore} says whether any rank still reads. */
  record InputTaken(int job, boolean wantsMore) implements Report {}

  /** No process of the job is left at or under this Node, and all their output has been sent. */
  record Finished(int job, Optional<TimedFailure> cause, LongestTurn turn) implements Report {}

  /** The longest turn of any event loop at or under a Node, and the host of that loop. */
  record LongestTurn(long micros, String host) {
    public static final LongestTurn NONE = new LongestTurn(0, "");

    public LongestTurn orLonger(LongestTurn other) {
      return other.micros >= micros ? other : this;
    }
  }

  /** When a notice is shown. */
  enum NoticeLevel {
    /** Always, though a flood of notices is cut short. */
    NORMAL,
    /** The user has asked for it with an option, so it is never cut. */
    REQUESTED,
    /** A host warns of the job's binding or pinning. Only the first host to say so is shown. */
    PINNING,
    /** How to mend a failure. Only the first host to give advice is shown. */
    ADVICE,
    /** A host warns that ranks start among the staged files. Only the first is shown. */
    STAGING,
    /** For the status line of a terminal. */
    PROGRESS,
    /** Only in verbose mode. */
    DETAIL;

    /** Whether many hosts would say the same. */
    public boolean isShownOnce() {
      return this == PINNING || this == ADVICE || this == STAGING;
    }

    public void tell(JobObserver observer, String text) {
      switch (this) {
        case NORMAL, PINNING, ADVICE, STAGING -> observer.notice(text);
        case REQUESTED -> observer.answer(text);
        case PROGRESS -> observer.progress(text);
        case DETAIL -> observer.detail(text);
      }
    }
  }
}
