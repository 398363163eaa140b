package dev.convene.comm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.comm.CommException.Reason;
import dev.convene.pmix.App;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.Optional;
import java.util.function.Supplier;

/** Makes inter-communicators: two leaders swap their sides, and each tells its own. */
record Bridge(Session session, Communicator local) {
  /**
   * Tells a spawned job that its parent waits to be met, which one of another library would not.
   */
  private static final String PARENT = "CONVENE_COMM_PARENT";

  /** In place of a reason: the leader's arguments, which no other rank can check, are wrong. */
  private static final String BAD_ARGUMENT = "BAD_ARGUMENT";

  /** Where a leader finds the other. */
  record Meeting(Peer leader, long context, int tag) {}

  static Optional<Proc> waitingParent(Pmix pmix) {
    String marked = System.getenv(PARENT);
    return marked == null
        ? Optional.empty()
        : pmix.jobs().parent().filter(parent -> parent.job().equals(marked));
  }

  InterCommunicator toParent(Proc parent) {
    Engine engine = session.engine;
    local.beginCollective(Operation.CONNECT);
    try {
      return connect(
          Operation.CONNECT, 0, () -> meeting(engine.peer(parent), engine.self().name.job()));
    } finally {
      local.endCollective();
    }
  }

  InterCommunicator spawn(App[] apps) {
    Pmix pmix = session.pmix();
    session.widen();
    return connect(
        Operation.SPAWN,
        0,
        () -> {
          if (apps.length == 0) {
            throw new IllegalArgumentException("there is no program to spawn");
          }
          String job =
              pmix.jobs()
                  .spawn(
                      Arrays.stream(apps)
                          .map(app -> app.env(PARENT, pmix.self().job()))
                          .toArray(App[]::new));
          return meeting(session.engine.peer(new Proc(job, 0)), job);
        });
  }

  /** Only the leader is asked for the meeting. */
  InterCommunicator connect(Operation operation, int leader, Supplier<Meeting> meeting) {
    Team team = local.team;
    team.open(operation, leader);
    CommIdentity ours = session.table.side(local.id());
    byte[] told = {};
    if (team.rank == leader) {
      try {
        told = swap(meeting.get(), ours);
      } catch (PmixException e) {
        told = refusal(Reason.LAUNCHER.name(), e);
      } catch (CommException e) {
        told = refusal(e.reason().name(), e);
      } catch (IllegalArgumentException e) {
        told = refusal(BAD_ARGUMENT, e);
      }
    }
    CommIdentity theirs = decode(local.movements.broadcast(told, leader));
    if (!Collections.disjoint(new HashSet<>(ours.members()), theirs.members())) {
      throw new IllegalArgumentException("the sides of an inter-communicator must share no rank");
    }
    return new InterCommunicator(session, session.table.join(ours, theirs));
  }

  private byte[] swap(Meeting meeting, CommIdentity ours) {
    if (ours.members().contains(meeting.leader().member)) {
      throw new IllegalArgumentException(
          "the remote leader must be of the other side, but " + meeting.leader() + " is of this");
    }
    Engine engine = session.engine;
    Transfer send = start(meeting);
    engine.views.toRead(send.data, encode(ours));
    meeting.leader().send(send);
    Transfer receive = start(meeting);
    receive.elastic = true;
    engine.matcher.post(receive, false);
    engine.finishOrThrow(receive);
    engine.finishOrThrow(send);
    return requireNonNull(receive.whole);
  }

  private Transfer start(Meeting meeting) {
    Transfer transfer = session.engine.borrow();
    transfer.peer = meeting.leader();
    transfer.context = meeting.context();
    transfer.label = meeting.tag();
    return transfer;
  }

  /** An empty reason, the side, and the names of its members' jobs. */
  private byte[] encode(CommIdentity side) {
    ByteWriter out = new ByteWriter().terminatedText("");
    side.write(out);
    side.members().stream()
        .map(Member::world)
        .distinct()
        .forEach(world -> out.terminatedText(session.jobOf(world)));
    return out.toArray();
  }

  private CommIdentity decode(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    String reason = in.terminatedText();
    if (!reason.isEmpty()) {
      String message = new String(in.bytes(in.remaining()), UTF_8);
      throw reason.equals(BAD_ARGUMENT)
          ? new IllegalArgumentException(message)
          : new CommException(Reason.valueOf(reason), message, null);
    }
    CommIdentity side = CommIdentity.read(in);
    while (in.remaining() > 0) {
      if (session.meet(in.terminatedText())) {
        session.widen();
      }
    }
    return side;
  }

  private static byte[] refusal(String reason, RuntimeException failure) {
    byte[] message = String.valueOf(failure.getMessage()).getBytes(UTF_8);
    return new ByteWriter().terminatedText(reason).bytes(message).toArray();
  }

  /** In a context that no communicator has. */
  private static Meeting meeting(Peer leader, String spawnedJob) {
    return new Meeting(leader, GlobalId.ofWorld("parent of " + spawnedJob), 0);
  }
}
