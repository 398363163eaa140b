package dev.convene.runtime.core.message;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.ResourceUsage;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.Map;
import java.util.Optional;

/** All that the Head and the Nodes say to each other, in memory or over a link. */
@SuppressWarnings("ArrayRecordComponent")
public sealed interface Message {
  /** From the Head, through each Node that has ranks of the job at or under it. */
  sealed interface Down extends Message {
    int job();
  }

  /** Toward the Head. Each Node on the way merges what its children say with its own. */
  sealed interface Up extends Message {}

  /** What goes up about one job. */
  sealed interface Report extends Up {
    int job();
  }

  /** From the Head to one Node. */
  sealed interface Directed extends Message {
    int node();
  }

  /** From one Node's Exchange to another's. */
  record Routed(int from, int to, ExchangeMessage body) implements Message {}

  /**
   * Start a job, under a name that is unique to it.
   *
   * @param blobs what each launch plugin has made for it
   * @param reserved by Node, the CPUs that its binding must leave to other jobs
   */
  record Launch(
      int job,
      String name,
      JobSpec spec,
      Placement placement,
      Map<String, byte[]> blobs,
      Map<Integer, CpuSet> reserved,
      Optional<Parent> parent)
      implements Down {
    public Launch reserving(Map<Integer, CpuSet> cpus) {
      return new Launch(job, name, spec, placement, blobs, cpus, parent);
    }

    /** It shares its parent's blobs, so that the two can meet on a fabric. */
    public Launch spawnedBy(Parent origin, Map<String, byte[]> inherited) {
      return new Launch(job, name, spec, placement, inherited, reserved, Optional.of(origin));
    }

    public CpuSet reservedOn(int node) {
      return reserved.getOrDefault(node, CpuSet.NONE);
    }
  }

  /** The rank that spawned a job, and what it has left for the job to find under PMI. */
  record Parent(Proc proc, Map<String, String> kvs) {}

  /** Let this Node, and those on the way, know of a job that may have no rank there. */
  record DescribeJob(int node, Launch launch) implements Directed {}

  /** A rank asks something of the Head. */
  record RequestToHead(int node, int id, Proc asker, HeadRequest request) implements Up {}

  /** The Head's answer. */
  record ReplyFromHead(int node, int id, HeadRequest.Reply reply) implements Directed {}

  /** An event for some ranks, which may be {@code kept} for those that do not listen yet. */
  record DeliverEvent(int job, Event event, RankSet ranks, boolean kept) implements Down {}

  /** Do an errand for somebody who looks into the job. */
  record Inspect(int job, int id, InspectRequest request) implements Down {}

  /** What was found on one host of the placement. */
  record Inspected(int job, int id, int host, Inspection inspection) implements Report {}

  /** What one host's ranks have used, in a job that asked. */
  record UsageReport(int job, Map<Integer, ResourceUsage> ranks) implements Report {}

  /** All ranks of a spawned job at and under this Node have been started. */
  record Started(int job) implements Report {}

  /** Pass a signal on to these ranks. */
  record SendSignal(int job, Signal signal, RankSet ranks) implements Down {}

  /** End the ranks: with this signal, and after the job's grace with SIGKILL. */
  record Stop(int job, Signal signal) implements Down {}

  /** So much output has been passed on, and as much again may be sent. It goes one step only. */
  record Credit(int job, StreamName stream, int bytes) implements Down {}

  /**
   * Bytes for the ranks that read stdin, or if there are none, its end. No more come until {@link
   * InputTaken}.
   */
  record Input(int job, byte[] bytes) implements Down {}

  /** Asks one Node for a piece of the nth file of its harvest, or for its clock alone. */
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

  /** The job has ended everywhere, so nobody will ask for its values again. */
  record Close(int job) implements Down {}

  /** These Nodes, by their numbers, are up. */
  record Ready(Map<Integer, Host> hosts) implements Up {}

  /** A Node is gone, and so are all under it. */
  record Lost(int node, String reason) implements Up {}

  /** Words for the user about the pool itself. */
  record PoolNotice(String text) implements Up {}

  /** A rank wrote something. */
  record Wrote(int job, Output output) implements Report {}

  /**
   * These ranks have been reaped.
   *
   * @param joined those of them that had joined their job
   */
  record Exited(int job, Map<Exit, RankSet> exits, RankSet joined) implements Report {}

  /** The job cannot succeed. This is never said of a rank that Convene stopped. */
  record Failed(int job, TimedFailure cause) implements Report {}

  /** Words for the user. */
  record Notice(int job, NoticeLevel level, String text) implements Report {}

  /** The last input has been taken, and some rank {@code wantsMore} or none does. */
  record InputTaken(int job, boolean wantsMore) implements Report {}

  /** No process of the job is left at or under this Node, and all their output has been sent. */
  record Finished(int job, Optional<TimedFailure> cause) implements Report {}

  /** Whom a notice is for. */
  enum NoticeLevel {
    /** Anyone, though a flood is cut short. */
    NORMAL,
    /** A user who asked for just this. */
    REQUESTED,
    /** A user who asks what Convene does. */
    DETAIL;

    public void tell(JobObserver observer, String text) {
      switch (this) {
        case NORMAL -> observer.notice(text);
        case REQUESTED -> observer.answer(text);
        case DETAIL -> observer.detail(text);
      }
    }
  }
}
