package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.memory.Span;
import dev.convene.ranklog.Identity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.Kind;
import dev.convene.ranklog.log.Pen;
import dev.convene.ranklog.log.Role;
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
  private final Pen pen = tape.log.pen();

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
    return pen.region(tape.log.name(name, Role.REGION));
  }

  void enterLifecycle(boolean first) {
    pen.enter(first ? tape.init : tape.finalize);
    inLifecycle = true;
  }

  void leaveLifecycle(boolean first) {
    inLifecycle = false;
    pen.leave();
    if (!first) {
      tape.log.finalized();
    }
  }

  void enter(Operation call) {
    if (!inLifecycle) {
      operation = call;
      pen.enter(tape.nameOf(call));
    }
  }

  void leave() {
    if (operation != null) {
      operation = null;
      scope = null;
      pen.leave();
    }
  }

  void on(PointToPoint communicator) {
    if (operation != null) {
      scope = communicator.scope;
      about(Kind.CALL, -1, 0);
    }
  }

  Tape.Scope define(Identity made, List<Member> local, List<Member> addressed) {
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
    about(Kind.COLLECTIVE, root, turn);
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
      pen.moved(bytes);
    }
  }

  void sending(int destination, Transfer send) {
    about(Kind.SEND, destination, (int) send.label);
    moved(send.data.bytes());
  }

  /** Until it is {@link #found}, a call that does not wait has been in vain. */
  void expecting(int source) {
    boolean polls = operation == Operation.TRY_PROBE || operation == Operation.IS_DONE;
    about(polls ? Kind.POLL : Kind.CALL, source, 0);
  }

  void found(Status probed) {
    about(Kind.PROBE, probed.source(), probed.tag());
  }

  void received(PointToPoint communicator, Status status, long bytes) {
    if (operation == Operation.RECEIVE) {
      about(Kind.RECEIVE, status.source(), status.tag());
      moved(bytes);
    } else {
      Operation origin = operation == Operation.SEND_RECEIVE ? operation : Operation.RECEIVE_ASYNC;
      part(origin, Kind.RECEIVE, communicator, status.source(), status.tag(), bytes);
    }
  }

  void sent(PointToPoint communicator, int destination) {
    part(Operation.SEND_ASYNC, Kind.SENT, communicator, destination, 0, 0);
  }

  private void part(
      Operation origin, Kind kind, PointToPoint communicator, int peer, int tag, long bytes) {
    if (operation == Operation.IS_DONE) {
      pen.is(Kind.CALL);
    }
    pen.part(tape.nameOf(origin), kind, requireNonNull(communicator.scope).id, peer, tag, bytes);
  }

  private void about(Kind kind, int peer, int tag) {
    if (scope != null) {
      pen.about(kind, scope.id, peer, tag);
    }
  }
}
