package dev.convene.comm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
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
import org.jspecify.annotations.Nullable;

/**
 * Creates inter-communicators. The leaders of the two groups exchange their member lists, and each
 * leader broadcasts the other's list to its own group. If a leader fails, it broadcasts the failure
 * instead.
 */
record InterCommunicatorFactory(Session session, CollectivePlanner planner) {
  /**
   * Tells a spawned job that its parent waits to connect. A parent that uses another library does
   * not set it.
   */
  private static final String PARENT_VARIABLE = "CONVENE_COMM_PARENT";

  /**
   * Sent in place of a {@link Reason} if the leader's arguments are wrong. No other rank can check
   * them.
   */
  private static final String BAD_ARGUMENT = "BAD_ARGUMENT";

  /** The other group's leader, and the envelope of the messages between the leaders. */
  record RemoteLeader(Peer peer, long contextId, int tag) {}

  static Optional<Proc> waitingParent(Pmix pmix) {
    String parentJob = System.getenv(PARENT_VARIABLE);
    return parentJob == null
        ? Optional.empty()
        : pmix.jobs().parent().filter(parent -> parent.job().equals(parentJob));
  }

  InterCommunicator connectToParent(Proc parent) {
    Endpoint endpoint = session.endpoint;
    return connect(0, () -> spawnLeader(endpoint.peer(parent), endpoint.self().name.job()));
  }

  InterCommunicator spawn(int root, App[] apps) {
    Pmix pmix = session.pmix();
    session.listenOnAllInterfaces();
    return connect(
        root,
        () -> {
          if (apps.length == 0) {
            throw new IllegalArgumentException("there is no program to spawn");
          }
          String job =
              pmix.jobs()
                  .spawn(
                      Arrays.stream(apps)
                          .map(app -> app.env(PARENT_VARIABLE, pmix.self().job()))
                          .toArray(App[]::new));
          return spawnLeader(session.endpoint.peer(new Proc(job, 0)), job);
        });
  }

  InterCommunicator connect(int leader, @Nullable Proc remoteLeader, @Nullable String channel) {
    return connect(
        leader,
        () -> {
          if (remoteLeader == null || channel == null) {
            throw new IllegalArgumentException("only ranks other than the leader may pass null");
          } else if (!remoteLeader.job().equals(session.pmix().self().job())) {
            session.listenOnAllInterfaces();
          }
          return new RemoteLeader(
              session.endpoint.peer(remoteLeader), GlobalId.ofWorld("channel " + channel), 0);
        });
  }

  /** Connects the two groups. Only the leader calls {@code remoteLeader}. */
  InterCommunicator connect(int leader, Supplier<RemoteLeader> remoteLeader) {
    planner.schedule.begin(planner.call, leader);
    CommIdentity ours = session.table.side(planner.owner.id());
    byte[] reply = {};
    if (planner.schedule.rank == leader) {
      try {
        reply = exchangeGroups(remoteLeader.get(), ours);
      } catch (PmixException e) {
        reply = encodeFailure(Reason.LAUNCHER.name(), e);
      } catch (CommException e) {
        reply = encodeFailure(e.reason().name(), e);
      } catch (IllegalArgumentException e) {
        reply = encodeFailure(BAD_ARGUMENT, e);
      }
    }
    CommIdentity theirs = decode(planner.movement.broadcast(reply, leader));
    if (!Collections.disjoint(new HashSet<>(ours.members()), theirs.members())) {
      throw new IllegalArgumentException("the sides of an inter-communicator must share no rank");
    }
    return new InterCommunicator(session, session.table.join(ours, theirs));
  }

  private byte[] exchangeGroups(RemoteLeader remoteLeader, CommIdentity ours) {
    if (ours.members().contains(remoteLeader.peer().member)) {
      throw new IllegalArgumentException(
          "the remote leader must be of the other side, but "
              + remoteLeader.peer()
              + " is of this");
    }
    Endpoint endpoint = session.endpoint;
    Transfer send = newTransfer(remoteLeader);
    endpoint.resolver.resolveForSend(send.data, encode(ours));
    remoteLeader.peer().send(send);
    Transfer receive = newTransfer(remoteLeader);
    receive.allocates = Element.BYTE;
    endpoint.matcher.post(receive, false);
    endpoint.awaitOrThrow(receive);
    endpoint.awaitOrThrow(send);
    return (byte[]) requireNonNull(receive.allocated);
  }

  private Transfer newTransfer(RemoteLeader remoteLeader) {
    Transfer transfer = session.endpoint.acquire();
    transfer.peer = remoteLeader.peer();
    transfer.contextId = remoteLeader.contextId();
    transfer.tag = remoteLeader.tag();
    return transfer;
  }

  /** Encodes an empty failure reason, the group, and the names of its members' jobs. */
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
      if (session.addJob(in.terminatedText())) {
        session.listenOnAllInterfaces();
      }
    }
    return side;
  }

  private static byte[] encodeFailure(String reason, RuntimeException failure) {
    byte[] message = String.valueOf(failure.getMessage()).getBytes(UTF_8);
    return new ByteWriter().terminatedText(reason).bytes(message).toArray();
  }

  /** The leaders of a spawn use a context id that no communicator has. */
  private static RemoteLeader spawnLeader(Peer leader, String spawnedJob) {
    return new RemoteLeader(leader, GlobalId.ofWorld("parent of " + spawnedJob), 0);
  }
}
