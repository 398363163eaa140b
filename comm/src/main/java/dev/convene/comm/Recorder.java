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
final class Recorder {
  private static final @Nullable Tape TAPE = Tape.open();
  static final boolean ON = TAPE != null;

  private static final ThreadLocal<Recorder> OWN = new ThreadLocal<>();

  private final Tape tape = requireNonNull(TAPE);
  private final ThreadWriter writer = tape.log.threadWriter();

  /** Null in the first call and the last, within which no other is recorded. */
  private @Nullable Operation operation;

  private boolean inLifecycle;
  private Tape.@Nullable Scope scope;
  private int turn;

  private Recorder() {}

  static Recorder get() {
    Recorder recorder = OWN.get();
    if (recorder == null) {
      recorder = new Recorder();
      OWN.set(recorder);
    }
    return recorder;
  }

  Runnable region(String name) {
    return writer.beginRegion(tape.log.name(name, CallCategory.REGION));
  }

  void enterLifecycle(boolean first) {
    writer.enter(first ? tape.init : tape.finalize);
    inLifecycle = true;
  }

  void leaveLifecycle(boolean first) {
    inLifecycle = false;
    writer.leave();
    if (!first) {
      tape.log.finalized();
    }
  }

  void enter(Operation call) {
    if (!inLifecycle) {
      operation = call;
      writer.enter(tape.nameOf(call));
    }
  }

  void leave() {
    if (operation != null) {
      operation = null;
      scope = null;
      writer.leave();
    }
  }

  void on(PointToPoint communicator) {
    if (operation != null) {
      scope = communicator.scope;
      about(RecordKind.CALL, -1, 0);
    }
  }

  Tape.Scope define(CommIdentity made, List<Member> local, List<Member> addressed) {
    return tape.define(made, local, addressed, scope, operation);
  }

  void named(String name) {
    tape.log.label(requireNonNull(scope).id, name);
  }

  void together() {
    turn = scope == null ? 0 : scope.collectives++;
    rooted(-1);
  }

  void rooted(int root) {
    about(RecordKind.COLLECTIVE, root, turn);
  }

  /** A collective's bytes are this rank's own share of its data. */
  void collected(Span out, Span in) {
    switch (operation) {
      case BROADCAST, REDUCE, ALL_REDUCE, SCAN, EXCLUSIVE_SCAN -> moved(out.bytes() + in.bytes());
      case SCATTER, SCATTER_V -> moved(in.bytes());
      case null, default -> moved(out.bytes());
    }
  }

  void moved(long bytes) {
    if (bytes > 0 && operation != null) {
      writer.setBytes(bytes);
    }
  }

  void sending(int destination, Transfer send) {
    about(RecordKind.SEND, destination, (int) send.label);
    moved(send.data.bytes());
  }

  /** Until it is {@link #found}, a call that does not wait has been in vain. */
  void expecting(int source) {
    boolean polls = operation == Operation.TRY_PROBE || operation == Operation.IS_DONE;
    about(polls ? RecordKind.POLL : RecordKind.CALL, source, 0);
  }

  void found(Status probed) {
    about(RecordKind.PROBE, probed.source(), probed.tag());
  }

  void received(PointToPoint communicator, Status status, long bytes) {
    if (operation == Operation.RECEIVE) {
      about(RecordKind.RECEIVE, status.source(), status.tag());
      moved(bytes);
    } else {
      Operation origin = operation == Operation.SEND_RECEIVE ? operation : Operation.RECEIVE_ASYNC;
      part(origin, RecordKind.RECEIVE, communicator, status.source(), status.tag(), bytes);
    }
  }

  void sent(PointToPoint communicator, int destination) {
    part(Operation.SEND_ASYNC, RecordKind.SENT, communicator, destination, 0, 0);
  }

  private void part(
      Operation origin, RecordKind kind, PointToPoint communicator, int peer, int tag, long bytes) {
    if (operation == Operation.IS_DONE) {
      writer.setKind(RecordKind.CALL);
    }
    writer.addPart(
        tape.nameOf(origin), kind, requireNonNull(communicator.scope).id, peer, tag, bytes);
  }

  private void about(RecordKind kind, int peer, int tag) {
    if (scope != null) {
      writer.describe(kind, scope.id, peer, tag);
    }
  }
}
