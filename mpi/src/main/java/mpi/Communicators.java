package mpi;

import dev.convene.comm.Collectives;
import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Creates and compares comm's communicators by MPI's rules. Null is MPI's null communicator. */
final class Communicators {
  private Communicators() {}

  static @Nullable Communicator split(Communicator parent, int color, int key) {
    if (color < 0 && color != MPI.UNDEFINED) {
      throw new MpiError(MPI.ERR_ARG, "a color must not be negative, but is " + color);
    }
    Communicator part = parent.split(color, key);
    if (color == MPI.UNDEFINED) {
      part.close();
      return null;
    }
    return part;
  }

  static @Nullable Communicator splitByType(Communicator parent, int type, int key) {
    if (type != Comm.TYPE_SHARED && type != MPI.UNDEFINED) {
      throw new MpiError(MPI.ERR_ARG, type + " is neither Comm.TYPE_SHARED nor MPI.UNDEFINED");
    }
    try (Communicator ordered = split(parent, type, key)) {
      return ordered == null ? null : ordered.splitByHost();
    }
  }

  static @Nullable Communicator create(Communicator parent, dev.convene.comm.RankGroup group) {
    if (group.difference(parent.group()).size() > 0) {
      throw new MpiError(MPI.ERR_GROUP, "the group has members that the communicator lacks");
    }
    return group.rank().isPresent() ? parent.create(group) : null;
  }

  /** The lowest ranks, for a topology that does not need them all. */
  static @Nullable Communicator first(Communicator parent, int ranks) {
    return parent.rank() < ranks ? parent.create(IntStream.range(0, ranks).toArray()) : null;
  }

  static InterCommunicator connect(
      Communicator local, int leader, Comm bridge, int remoteLeader, int tag) {
    MpiError.checkRank(leader, local.size(), MPI.ERR_RANK);
    return local.connect(
        leader, local.rank() == leader ? bridge.delegate() : local, remoteLeader, tag);
  }

  static int compare(Collectives one, Collectives other) {
    if (one.id() == other.id()) {
      return MPI.IDENT;
    } else if (one.getClass() != other.getClass()) {
      return MPI.UNEQUAL;
    }
    // The results are numbered from the closest to the farthest.
    int result = Math.max(MPI.CONGRUENT, Group.relation(one.group(), other.group()));
    return one instanceof InterCommunicator left && other instanceof InterCommunicator right
        ? Math.max(result, Group.relation(left.remoteGroup(), right.remoteGroup()))
        : result;
  }
}
