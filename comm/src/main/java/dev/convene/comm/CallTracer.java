package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.memory.Span;
import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.ranklog.log.ThreadWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records one thread's calls in a traced job. Every use is behind {@link #ON}, a constant, so that
 * the JIT leaves nothing of it in a job that is not traced.
 */
final class CallTracer {
  private static final @Nullable TraceLog LOG = TraceLog.open();
  static final boolean ON = LOG != null;

  private static final ThreadLocal<CallTracer> OWN = new ThreadLocal<>();

  private final TraceLog trace = requireNonNull(LOG);
  private final ThreadWriter writer = trace.log.threadWriter();

  /**
   * The call in progress. Null while the rank joins or leaves the job, where inner calls are not
   * recorded.
   */
  private @Nullable ApiCall call;

  private boolean inLifecycle;
  private TraceLog.@Nullable TracedCommunicator communicator;
  private int collectiveSequence;

  private CallTracer() {}

  static CallTracer get() {
    CallTracer tracer = OWN.get();
    if (tracer == null) {
      tracer = new CallTracer();
      OWN.set(tracer);
    }
    return tracer;
  }

  Runnable region(String name) {
    return writer.beginRegion(trace.log.name(name, CallCategory.REGION));
  }

  /**
   * Records the start of {@code MPI_Init} if {@code first}, and otherwise of {@code MPI_Finalize}.
   */
  void enterLifecycle(boolean first) {
    writer.enter(first ? trace.init : trace.finalize);
    inLifecycle = true;
  }

  void leaveLifecycle(boolean first) {
    inLifecycle = false;
    writer.leave(CallerLines.MIN_CALL, trace.lines);
    if (!first) {
      writer.seal();
      trace.log.finalized();
    }
  }

  void enter(ApiCall call) {
    if (!inLifecycle) {
      this.call = call;
      writer.enter(trace.nameOf(call));
    }
  }

  void leave() {
    if (call != null) {
      call = null;
      communicator = null;
      writer.leave(CallerLines.MIN_CALL, trace.lines);
    }
  }

  void setCommunicator(PointToPoint owner) {
    if (call != null) {
      communicator = owner.traced;
      describe(RecordKind.CALL, -1, 0);
    }
  }

  TraceLog.TracedCommunicator define(
      CommIdentity identity, List<Member> local, List<Member> addressed) {
    return trace.define(identity, local, addressed, communicator, call);
  }

  void setName(String name) {
    trace.log.label(requireNonNull(communicator).id, name);
  }

  void beginCollective() {
    collectiveSequence = communicator == null ? 0 : communicator.collectives++;
    setRoot(-1);
  }

  void setRoot(int root) {
    boolean begins = call != null && call.isNonBlockingCollective();
    describe(begins ? RecordKind.BEGIN : RecordKind.COLLECTIVE, root, collectiveSequence);
  }

  /** What records the completion of the current non-blocking collective, on any thread. */
  Runnable completionOfCollective(PointToPoint owner) {
    ApiCall origin = requireNonNull(call);
    int sequence = collectiveSequence;
    return () -> get().addPart(origin, RecordKind.FINISH, owner, -1, sequence, 0);
  }

  /** Records the bytes of a collective, which are this rank's own share of the data. */
  void endCollective(Span out, Span in) {
    switch (call == null ? null : call.blocking()) {
      case BROADCAST, REDUCE, ALL_REDUCE, SCAN, EXCLUSIVE_SCAN ->
          addBytes(out.bytes() + in.bytes());
      case SCATTER, SCATTER_V -> addBytes(in.bytes());
      case null, default -> addBytes(out.bytes());
    }
  }

  void addBytes(long bytes) {
    if (bytes > 0 && call != null) {
      writer.setBytes(bytes);
    }
  }

  void sending(PointToPoint owner, int destination, Transfer send) {
    if (call == ApiCall.START || call == ApiCall.START_ALL) {
      addPart(send.origin, RecordKind.SEND, owner, destination, (int) send.tag, send.data.bytes());
    } else {
      describe(RecordKind.SEND, destination, (int) send.tag);
      addBytes(send.data.bytes());
    }
  }

  /**
   * Records the awaited rank. A non-blocking test counts as a failed poll until it finds something.
   */
  void setSource(int source) {
    boolean polls =
        call == ApiCall.TRY_PROBE || call == ApiCall.TRY_MATCHED_PROBE || call == ApiCall.IS_DONE;
    describe(polls ? RecordKind.POLL : RecordKind.CALL, source, 0);
  }

  void probed(Status probed) {
    describe(RecordKind.PROBE, probed.source(), probed.tag());
  }

  void received(PointToPoint owner, ApiCall origin, Status status, long bytes) {
    if (call == ApiCall.RECEIVE || call == ApiCall.RECEIVE_MATCHED) {
      describe(RecordKind.RECEIVE, status.source(), status.tag());
      addBytes(bytes);
    } else {
      addPart(origin, RecordKind.RECEIVE, owner, status.source(), status.tag(), bytes);
    }
  }

  void sent(PointToPoint owner, ApiCall origin, int destination) {
    addPart(origin, RecordKind.SENT, owner, destination, 0, 0);
  }

  private void addPart(
      ApiCall origin, RecordKind kind, PointToPoint owner, int peer, int tag, long bytes) {
    if (call == ApiCall.IS_DONE) {
      writer.setKind(RecordKind.CALL);
    }
    writer.addPart(trace.nameOf(origin), kind, requireNonNull(owner.traced).id, peer, tag, bytes);
  }

  private void describe(RecordKind kind, int peer, int tag) {
    if (communicator != null) {
      writer.describe(kind, communicator.id, peer, tag);
    }
  }
}
