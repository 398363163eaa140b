package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Group;
import mpi.Info;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/** Groups, and communicators made from them. */
final class CommunicatorCases {
  private CommunicatorCases() {}

  static void run() throws MPIException {
    groups();
    subsets();
    duplicates();
    twoGroups();
  }

  static Intercomm evenAndOdd() throws MPIException {
    int parity = COMM_WORLD.getRank() % 2;
    Intracomm side = COMM_WORLD.split(parity, 0);
    Intercomm inter = COMM_WORLD.createIntercomm(side, 0, 1 - parity, 7);
    side.free();
    return inter;
  }

  /** This rank's root argument, when the root is rank 1 of the even side. */
  static int rootOneOfEven(Intercomm inter) throws MPIException {
    return COMM_WORLD.getRank() % 2 == 1 ? 1 : inter.getRank() == 1 ? MPI.ROOT : MPI.PROC_NULL;
  }

  private static void groups() throws MPIException {
    Group world = COMM_WORLD.getGroup();
    Group falling = world.rangeIncl(new int[][] {{4, 0, -2}});
    Group low = world.rangeExcl(new int[][] {{3, 4, 1}});
    same(members(falling), new int[] {4, 2, 0}, "a falling range");
    same(members(Group.union(falling, low)), new int[] {4, 2, 0, 1}, "union");
    same(members(Group.intersection(low, falling)), new int[] {0, 2}, "intersection");
    same(members(Group.difference(low, falling)), new int[] {1}, "difference");
    same(
        Group.translateRanks(world, new int[] {0, MPI.PROC_NULL, 1}, falling),
        new int[] {2, MPI.PROC_NULL, MPI.UNDEFINED},
        "translated");
    int rank = COMM_WORLD.getRank();
    same(falling.getRank(), rank % 2 == 0 ? 2 - rank / 2 : MPI.UNDEFINED, "rank");
    same(Group.compare(falling, world.excl(new int[] {1, 3})), MPI.SIMILAR, "another order");
    same(Group.compare(world.incl(new int[0]), MPI.GROUP_EMPTY), MPI.IDENT, "empty");
    same(Group.compare(falling, low), MPI.UNEQUAL, "other members");
    failing(MPI.ERR_RANK, "no rank 5", () -> world.incl(new int[] {5}));
    failing(MPI.ERR_RANK, "stride", () -> world.rangeIncl(new int[][] {{0, 2, 0}}));
    low.free();
    check(low.isNull(), "freed");
    failing(MPI.ERR_GROUP, "freed", () -> COMM_WORLD.create(low));
  }

  private static void subsets() throws MPIException {
    int rank = COMM_WORLD.getRank();
    Group chosen = COMM_WORLD.getGroup().incl(new int[] {3, 1});
    Intracomm created = COMM_WORLD.create(chosen);
    Intracomm split = COMM_WORLD.split(rank % 2 == 1 ? 0 : MPI.UNDEFINED, -rank);
    same(List.of(created.isNull(), split.isNull()), Collections.nCopies(2, rank % 2 == 0), "null");
    if (rank % 2 == 1) {
      same(worldRanks(created), new int[] {3, 1}, "create");
      same(worldRanks(COMM_WORLD.createGroup(chosen, 4)), new int[] {3, 1}, "createGroup");
      same(Comm.compare(created, split), MPI.CONGRUENT, "split");
      same(Comm.compare(created, COMM_WORLD), MPI.UNEQUAL, "a part");
    } else {
      failing(MPI.ERR_COMM, "null", split::barrier);
    }
    same(Comm.compare(COMM_WORLD.split(0, -rank), COMM_WORLD), MPI.SIMILAR, "reversed");

    int[] hosts = ints(COMM_WORLD.getSize(), _ -> 0);
    hosts[rank] = MPI.getProcessorName().hashCode();
    COMM_WORLD.allGather(hosts, 1, INT);
    Intracomm host = COMM_WORLD.splitType(Comm.TYPE_SHARED, -rank, MPI.INFO_NULL);
    same(
        worldRanks(host),
        IntStream.of(4, 3, 2, 1, 0).filter(r -> hosts[r] == hosts[rank]).toArray(),
        "the ranks of a host");
  }

  private static void duplicates() throws MPIException {
    int key = Comm.createKeyval();
    Intracomm first = COMM_WORLD.iDup();
    first.getRequest().waitFor();
    first.setAttr(key, 12);
    first.setName("first");
    Info hints = new Info();
    hints.set("hint", "yes");
    Intracomm second = first.dupWithInfo(hints);
    first.deleteAttr(key);
    same(Arrays.asList(first.getAttr(key), second.getAttr(key)), Arrays.asList(null, 12), "attrs");
    same(
        List.of(first.getName(), COMM_WORLD.getName()), List.of("first", "MPI_COMM_WORLD"), "name");
    same(second.getErrhandler(), MPI.ERRORS_RETURN, "an inherited handler");
    second.callErrhandler(MPI.ERR_OTHER);
    hints.set("other", "no");
    second.setInfo(hints);
    same(second.getInfo().get("other"), "no", "hints");
    same(Comm.compare(first, first), MPI.IDENT, "itself");
    same(Comm.compare(first, second.clone()), MPI.CONGRUENT, "a duplicate");
    Comm.freeKeyval(key);
    failing(MPI.ERR_KEYVAL, "freed", () -> first.setAttr(key, 1));
    failing(MPI.ERR_KEYVAL, "-1", () -> first.getAttr(MPI.KEYVAL_INVALID));
    first.free();
    check(first.isNull(), "freed");
    failing(MPI.ERR_COMM, "MPI_COMM_WORLD cannot be freed", COMM_WORLD::free);
  }

  private static void twoGroups() throws MPIException {
    boolean even = COMM_WORLD.getRank() % 2 == 0;
    Intercomm inter = evenAndOdd();
    check(inter.isInter() && !COMM_WORLD.isInter(), "kinds");
    same(members(inter.getRemoteGroup()), even ? new int[] {1, 3} : new int[] {0, 2, 4}, "remote");
    same(Comm.compare(inter, inter.dup()), MPI.CONGRUENT, "a duplicate");
    same(worldRanks(inter.merge(even)), new int[] {1, 3, 0, 2, 4}, "merged");
    inter.disconnect();
    check(inter.isNull() && Intercomm.getParent().isNull(), "null inter-communicators");
  }

  private static int[] members(Group group) throws MPIException {
    return Group.translateRanks(group, ints(group.getSize(), r -> r), COMM_WORLD.getGroup());
  }

  static int[] worldRanks(Intracomm comm) throws MPIException {
    int[] all = new int[comm.getSize()];
    comm.allGather(new int[] {COMM_WORLD.getRank()}, 1, INT, all, 1, INT);
    return all;
  }
}
