package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.contents;
import static dev.convene.interop.mpijava.Checks.direct;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;

import java.nio.IntBuffer;
import java.util.Collections;
import mpi.Comm;
import mpi.Datatype;
import mpi.Intercomm;
import mpi.MPI;
import mpi.MPIException;

/** The collectives that move data, on a communicator and between two groups. */
final class CollectiveCases {
  private final Variant way;
  private final Datatype type;
  private final Comm comm;
  private final int rank;
  private final int peers;

  /** The root argument of this rank, in a call whose root has rank 1. */
  private final int root;

  private final boolean isRoot;
  private final boolean hasBlock;

  // Rank r's block has r items. The blocks lie in falling order, with a gap after each.
  private final int[] counts;
  private final int[] displacements;
  private final int[] spread;

  private CollectiveCases(Variant way, Comm comm, int root) throws MPIException {
    this.way = way;
    this.comm = comm;
    this.root = root;
    type = way.type();
    rank = comm.getRank();
    peers = comm instanceof Intercomm inter ? inter.getRemoteSize() : comm.getSize();
    isRoot = root == (comm.isInter() ? MPI.ROOT : rank);
    hasBlock = root >= 0;
    counts = ints(peers, r -> r);
    displacements = ints(peers, r -> (peers - 1 - r) * peers);
    spread =
        ints(
            peers * peers,
            i -> {
              int owner = peers - 1 - i / peers;
              return i % peers < owner ? 10 * owner + i % peers : Variant.UNSET;
            });
  }

  static void run() throws MPIException {
    Intercomm inter = CommunicatorCases.evenAndOdd();
    for (Variant way : Variant.all()) {
      CollectiveCases intra = new CollectiveCases(way, COMM_WORLD, 1);
      intra.apart();
      intra.inPlace();
      new CollectiveCases(way, inter, CommunicatorCases.rootOneOfEven(inter)).apart();
    }
    failing(MPI.ERR_COMM, "inter-communicator", () -> inter.allGather(new int[5], 1, INT));
    failing(MPI.ERR_ROOT, "no rank 9", () -> COMM_WORLD.bcast(new int[1], 1, INT, 9));
    inter.free();

    int rank = COMM_WORLD.getRank();
    int[] both = ints(COMM_WORLD.getSize(), r -> 10 * rank + r);
    COMM_WORLD.allToAll(both, 1, INT, both, 1, INT);
    same(both, ints(both.length, r -> 10 * r + rank), "one array to send and to receive");
    intoASliceOfTheSentArray(rank, both.length);
    char[] text = (rank == 3 ? "hi" : "....").toCharArray();
    COMM_WORLD.bcast(text, text.length, MPI.CHAR, 3);
    same(new String(text), rank == 3 ? "hi" : "hi..", "a root with a smaller count");
    boolean[] flags = new boolean[both.length];
    COMM_WORLD.allGather(new boolean[] {rank == 1}, 1, MPI.BOOLEAN, flags, 1, MPI.BOOLEAN);
    same(flags, new boolean[] {false, true, false, false, false}, "booleans");
  }

  private void apart() throws MPIException {
    way.call(comm::barrier, comm::iBarrier);
    IntBuffer data = isRoot ? way.of(3, 4) : way.unset(2);
    way.call(() -> comm.bcast(data, 2, type, root), () -> comm.iBcast(data, 2, type, root));
    expectIf(root != MPI.PROC_NULL, data, new int[] {3, 4}, "bcast");
    equalBlocks();
    countedBlocks();
    allToAll();
  }

  /** One side of each call uses plain ints. */
  private void equalBlocks() throws MPIException {
    IntBuffer own = direct(2 * rank, 2 * rank + 1);
    int[] all = ints(2 * peers, i -> i);
    IntBuffer gathered = way.unset(all.length);
    way.call(
        () -> comm.gather(own, 2, INT, isRoot ? gathered : null, 2, type, root),
        () -> comm.iGather(own, 2, INT, gathered, 2, type, root));
    expectIf(isRoot, gathered, all, "gather");

    IntBuffer everywhere = way.unset(all.length);
    way.call(
        () -> comm.allGather(own, 2, INT, everywhere, 2, type),
        () -> comm.iAllGather(own, 2, INT, everywhere, 2, type));
    way.expect(everywhere, all, "allGather");

    IntBuffer block = way.unset(2);
    way.call(
        () -> comm.scatter(isRoot ? all : null, 2, INT, block, 2, type, root),
        () -> comm.iScatter(direct(all), 2, INT, block, 2, type, root));
    expectIf(hasBlock, block, contents(own), "scatter");
  }

  private void countedBlocks() throws MPIException {
    IntBuffer own = way.of(ownBlock());
    IntBuffer gathered = way.unset(spread.length);
    way.call(
        () -> comm.gatherv(own, rank, type, gathered, counts, displacements, type, root),
        () -> comm.iGatherv(own, rank, type, gathered, counts, displacements, type, root));
    expectIf(isRoot, gathered, spread, "gatherv");

    IntBuffer all = way.unset(spread.length);
    way.call(
        () -> comm.allGatherv(own, rank, type, all, counts, displacements, type),
        () -> comm.iAllGatherv(own, rank, type, all, counts, displacements, type));
    way.expect(all, spread, "allGatherv");

    IntBuffer block = way.unset(rank);
    way.call(
        () -> comm.scatterv(all, counts, displacements, type, block, rank, type, root),
        () -> comm.iScatterv(all, counts, displacements, type, block, rank, type, root));
    expectIf(hasBlock, block, ownBlock(), "scatterv");
  }

  private void allToAll() throws MPIException {
    IntBuffer sent = way.of(ints(peers, r -> 10 * rank + r));
    IntBuffer got = way.unset(peers);
    way.call(
        () -> comm.allToAll(sent, 1, type, got, 1, type),
        () -> comm.iAllToAll(sent, 1, type, got, 1, type));
    way.expect(got, ints(peers, r -> 10 * r + rank), "allToAll");

    // Each rank sends its one block to all.
    IntBuffer own = way.of(ownBlock());
    int[] lengths = ints(peers, _ -> rank);
    int[] zeros = new int[peers];
    IntBuffer v = way.unset(spread.length);
    way.call(
        () -> comm.allToAllv(own, lengths, zeros, type, v, counts, displacements, type),
        () -> comm.iAllToAllv(own, lengths, zeros, type, v, counts, displacements, type));
    way.expect(v, spread, "allToAllv");

    int extent = Integer.BYTES * type.getExtent();
    int[] bytes = ints(peers, r -> displacements[r] * extent);
    Datatype[] types = Collections.nCopies(peers, type).toArray(new Datatype[0]);
    IntBuffer w = way.unset(spread.length);
    way.call(
        () -> comm.allToAllw(own, lengths, zeros, types, w, counts, bytes, types),
        () -> comm.iAllToAllw(own, lengths, zeros, types, w, counts, bytes, types));
    way.expect(w, spread, "allToAllw");
  }

  private void inPlace() throws MPIException {
    int[] ranks = ints(peers, r -> r);
    int[] onlyOwn = ints(peers, r -> r == rank ? r : Variant.UNSET);
    IntBuffer gathered = isRoot ? way.of(onlyOwn) : way.of(rank);
    way.call(
        () -> comm.gather(gathered, 1, type, root), () -> comm.iGather(gathered, 1, type, root));
    way.expect(gathered, isRoot ? ranks : new int[] {rank}, "gather in place");

    IntBuffer scattered = isRoot ? gathered : way.unset(1);
    way.call(
        () -> comm.scatter(scattered, 1, type, root),
        () -> comm.iScatter(scattered, 1, type, root));
    way.expect(scattered, isRoot ? ranks : new int[] {rank}, "scatter in place");

    IntBuffer all = way.of(onlyOwn);
    way.call(() -> comm.allGather(all, 1, type), () -> comm.iAllGather(all, 1, type));
    way.expect(all, ranks, "allGather in place");

    int[] ownPart = ints(spread.length, i -> spread[i] / 10 == rank ? spread[i] : Variant.UNSET);
    IntBuffer v = way.of(ownPart);
    way.call(
        () -> comm.allGatherv(v, counts, displacements, type),
        () -> comm.iAllGatherv(v, counts, displacements, type));
    way.expect(v, spread, "allGatherv in place");

    IntBuffer whole = way.of(ownPart);
    IntBuffer block = way.unset(rank);
    if (isRoot) {
      way.call(
          () -> comm.gatherv(whole, counts, displacements, type, root),
          () -> comm.iGatherv(whole, counts, displacements, type, root));
      way.call(
          () -> comm.scatterv(whole, counts, displacements, type, root),
          () -> comm.iScatterv(whole, counts, displacements, type, root));
      way.expect(whole, spread, "gatherv in place");
    } else {
      IntBuffer own = way.of(ownBlock());
      way.call(
          () -> comm.gatherv(own, rank, type, root), () -> comm.iGatherv(own, rank, type, root));
      way.call(
          () -> comm.scatterv(block, rank, type, root),
          () -> comm.iScatterv(block, rank, type, root));
      way.expect(block, ownBlock(), "scatterv in place");
    }
  }

  /** Each block arrives on the next one, and is too long to be sent before that. */
  private static void intoASliceOfTheSentArray(int rank, int size) throws MPIException {
    int count = MessageCases.LONG;
    int[] counts = ints(size, _ -> count);
    int[] starts = ints(size, r -> r * count);
    for (boolean counted : new boolean[] {false, true}) {
      int[] array = ints((size + 1) * count, i -> 10 * rank + i / count);
      IntBuffer slice = MPI.slice(array, count);
      if (counted) {
        COMM_WORLD.allToAllv(array, counts, starts, INT, slice, counts, starts, INT);
      } else {
        COMM_WORLD.allToAll(array, count, INT, slice, count, INT);
      }
      same(contents(slice), ints(size * count, i -> i / count * 10 + rank), "into a slice");
    }
  }

  private int[] ownBlock() {
    return ints(rank, i -> 10 * rank + i);
  }

  private void expectIf(boolean receives, IntBuffer buffer, int[] items, String what)
      throws MPIException {
    way.expect(buffer, receives ? items : ints(items.length, _ -> Variant.UNSET), what);
  }
}
