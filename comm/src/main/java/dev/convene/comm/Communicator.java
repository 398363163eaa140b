package dev.convene.comm;

import dev.convene.buffer.Buffer;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import dev.convene.pmix.App;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A group of ranks that can exchange messages.
 *
 * <pre>{@code
 * try (Communicator world = Communicator.world()) {
 *   world.allReduce(partialSums, Op.SUM);
 *   Communicator row = world.split(world.rank() / 4, world.rank());
 * }
 * }</pre>
 *
 * <p>All ranks must call the same collectives in the same order, with the same root, operation and
 * type. Data is as {@link PointToPoint} describes it, and its length is its count. Where there is a
 * block for each rank, the blocks lie in rank order with no gaps. The block of a gather or a
 * scatter may be a part of {@code all}; otherwise what is sent and what is received must not
 * overlap.
 */
public final class Communicator extends PointToPoint {
  private final Reductions reductions = new Reductions(team);
  private final Span out = new Span();
  private final Span in = new Span();
  private final Blocks outBlocks = new Blocks(size());
  private final Blocks inBlocks = new Blocks(size());
  private final double[] oneDouble = new double[1];
  private final long[] oneLong = new long[1];

  Communicator(Session session, CommTable.Entry entry) {
    super(session, entry, entry.identity().members(), entry.identity().members());
  }

  /**
   * All ranks of the job. The first call joins the job, and waits for the others to do so; from
   * then on, an uncaught exception in any thread ends the job. With no launcher, the world has one
   * rank.
   */
  public static Communicator world() {
    return Session.get().world;
  }

  /** This rank alone. It closes with the world. */
  public static Communicator self() {
    return Session.get().self;
  }

  /** The way to the ranks that started this job with {@link #spawn}, if any did. */
  public static Optional<InterCommunicator> parent() {
    return Session.get().parent;
  }

  /** The launcher's name for this rank's host. */
  public String host() {
    return session.host;
  }

  /** Ends the whole job with this exit code. It does not return. */
  public void abort(int code, String message) {
    session.abort(code, message);
    while (true) {
      LockSupport.park();
    }
  }

  /** Gives every rank the root's data. A typed buffer's unread items are added to the others'. */
  public void broadcast(Object data, int root) {
    beginCollective(Operation.BROADCAST);
    try {
      boolean isRoot = isRoot(root);
      if (data instanceof Buffer typed) {
        team.open(Operation.BROADCAST, root);
        byte[] bytes = movements.broadcast(isRoot ? typed.toByteArray() : new byte[0], root);
        typed.load(isRoot ? new byte[0] : bytes);
        if (Recorder.ON) {
          Recorder.get().moved(bytes.length);
        }
      } else {
        Span span = isRoot ? source(data) : target(data);
        team.open(Operation.BROADCAST, null, span.element(), span.count(), root);
        movements.broadcast(span, root);
      }
    } finally {
      endCollective();
    }
  }

  /** Replaces the root's data with the combination of all ranks'. The others' stays as it is. */
  public void reduce(Object data, Op op, int root) {
    beginCollective(Operation.REDUCE);
    try {
      Span span = isRoot(root) ? target(data) : source(data);
      openReduction(Operation.REDUCE, data, span, op, root);
      reductions.reduce(span, op.width, inBlocks.only(root, span.count()), span);
    } finally {
      endCollective();
    }
  }

  /** Replaces every rank's data with the combination of all. */
  public void allReduce(Object data, Op op) {
    beginCollective(Operation.ALL_REDUCE);
    try {
      allReduceInPlace(data, op);
    } finally {
      endCollective();
    }
  }

  /** The combination of one value from each rank. */
  public double allReduce(double value, Op op) {
    beginCollective(Operation.ALL_REDUCE);
    try {
      oneDouble[0] = value;
      allReduceInPlace(oneDouble, op);
      return oneDouble[0];
    } finally {
      endCollective();
    }
  }

  /** The combination of one value from each rank. */
  public long allReduce(long value, Op op) {
    beginCollective(Operation.ALL_REDUCE);
    try {
      oneLong[0] = value;
      allReduceInPlace(oneLong, op);
      return oneLong[0];
    } finally {
      endCollective();
    }
  }

  /** Combines all ranks' data, and gives each rank one of the result's equal blocks. */
  public void reduceScatter(Object data, Object block, Op op) {
    reduceAndScatter(data, block, op, null);
  }

  /** As {@link #reduceScatter(Object, Object, Op)}, with a count for each rank's block. */
  public void reduceScatter(Object data, int[] counts, Object block, Op op) {
    reduceAndScatter(data, block, op, counts);
  }

  /** Replaces each rank's data with the combination of its own and all lower ranks'. */
  public void scan(Object data, Op op) {
    scan(Operation.SCAN, data, op);
  }

  /** As {@link #scan}, without the rank's own. Rank 0's data stays as it is. */
  public void exclusiveScan(Object data, Op op) {
    scan(Operation.EXCLUSIVE_SCAN, data, op);
  }

  /** Collects equal blocks at the root. Only the root's {@code all} is used. */
  public void gather(Object block, @Nullable Object all, int root) {
    gather(Operation.GATHER, block, all, null, root);
  }

  /** Collects blocks with these counts. Only the root's {@code all} and counts are used. */
  public void gather(Object block, @Nullable Object all, int @Nullable [] counts, int root) {
    gather(Operation.GATHER_V, block, all, counts, root);
  }

  /** Deals out equal blocks from the root. Only the root's {@code all} is used. */
  public void scatter(@Nullable Object all, Object block, int root) {
    scatter(Operation.SCATTER, all, null, block, root);
  }

  /** Deals out blocks with these counts. Only the root's {@code all} and counts are used. */
  public void scatter(@Nullable Object all, int @Nullable [] counts, Object block, int root) {
    scatter(Operation.SCATTER_V, all, counts, block, root);
  }

  /** Collects equal blocks on every rank. */
  public void allGather(Object block, Object all) {
    allGather(Operation.ALL_GATHER, block, all, null);
  }

  /** Collects blocks with these counts on every rank. */
  public void allGather(Object block, Object all, int[] counts) {
    allGather(Operation.ALL_GATHER_V, block, all, counts);
  }

  /** Sends one of the equal blocks of {@code outgoing} to each rank, and receives one from each. */
  public void allToAll(Object outgoing, Object incoming) {
    beginCollective(Operation.ALL_TO_ALL);
    try {
      aimApart(outgoing, incoming);
      long count = out.count() / size();
      outBlocks.each(count).filling(out).filling(in);
      team.open(Operation.ALL_TO_ALL, null, out.element(), out.count(), Signature.NONE);
      movements.allToAll(out, outBlocks, in, outBlocks, true);
    } finally {
      endCollective();
    }
  }

  /** As {@link #allToAll(Object, Object)}, with a count for each block. */
  public void allToAll(Object outgoing, int[] outCounts, Object incoming, int[] inCounts) {
    beginCollective(Operation.ALL_TO_ALL_V);
    try {
      aimApart(outgoing, incoming);
      outBlocks.of(outCounts).filling(out);
      inBlocks.of(inCounts).filling(in);
      if (outCounts[rank()] != inCounts[rank()]) {
        throw new IllegalArgumentException("this rank's two counts for itself differ");
      }
      team.open(Operation.ALL_TO_ALL_V, null, out.element(), Signature.NONE, Signature.NONE);
      movements.allToAll(out, outBlocks, in, inBlocks, false);
    } finally {
      endCollective();
    }
  }

  /** The same ranks, with messages of their own. All must call it, but none waits. */
  public Communicator duplicate() {
    Communicator duplicate;
    begin(Operation.DUPLICATE);
    try {
      duplicate = derive(peers.members);
    } finally {
      end();
    }
    return bequeath(duplicate);
  }

  /** The ranks that give the same color, in the order of their keys and then of their ranks. */
  public Communicator split(int color, int key) {
    return split(Operation.SPLIT, color, key);
  }

  /** The ranks on this rank's host. */
  public Communicator splitByHost() {
    return split(Operation.SPLIT_BY_HOST, GlobalId.ofWorld(host()), 0);
  }

  /** These ranks, in this order. They all must call it, and no others; none waits. */
  public Communicator create(int... ranks) {
    begin(Operation.CREATE);
    try {
      List<Member> members =
          Arrays.stream(ranks)
              .mapToObj(r -> peers.members.get(peers.checked(r, "member")))
              .toList();
      if (Arrays.stream(ranks).distinct().count() < ranks.length) {
        throw new IllegalArgumentException("a rank is named twice in " + Arrays.toString(ranks));
      } else if (!members.contains(engine.self().member)) {
        throw new IllegalArgumentException(
            "rank " + rank() + " is not among " + Arrays.toString(ranks));
      }
      return derive(members);
    } finally {
      end();
    }
  }

  /**
   * Joins these ranks and another group, which makes the same call.
   *
   * @param leader the rank here that speaks for all; only its later arguments are used
   * @param bridge a communicator that holds both leaders
   * @param remoteLeader the other leader's rank in the bridge
   * @param tag for the leaders' messages on the bridge
   */
  public InterCommunicator connect(int leader, PointToPoint bridge, int remoteLeader, int tag) {
    beginCollective(Operation.CONNECT);
    try {
      peers.checked(leader, "leader");
      return new Bridge(session, this)
          .connect(
              Operation.CONNECT,
              leader,
              () ->
                  new Bridge.Meeting(
                      bridge.peers.peer(bridge.peers.checked(remoteLeader, "remote leader")),
                      bridge.id(),
                      checked(tag)));
    } finally {
      endCollective();
    }
  }

  /**
   * Starts a job of JVM ranks, and waits until it has opened its world. It finds this side through
   * {@link #parent}. All ranks must call it; only rank 0's programs are used.
   */
  public InterCommunicator spawn(App... apps) {
    beginCollective(Operation.SPAWN);
    try {
      return new Bridge(session, this).spawn(apps);
    } finally {
      endCollective();
    }
  }

  /** Merges all ranks' tables of their open communicators, in a logarithmic number of rounds. */
  public Census census() {
    beginCollective(Operation.CENSUS);
    try {
      team.open(Operation.CENSUS, Signature.NONE);
      return Census.take(team, movements, session.table.catalog());
    } finally {
      endCollective();
    }
  }

  @Override
  void endCollective() {
    if (Recorder.ON) {
      Recorder.get().collected(out, in);
    }
    out.clear();
    in.clear();
    super.endCollective();
  }

  private void allReduceInPlace(Object data, Op op) {
    openReduction(Operation.ALL_REDUCE, data, target(data), op, Signature.NONE);
    reductions.allReduce(in, op.width);
  }

  private void reduceAndScatter(Object data, Object block, Op op, int @Nullable [] counts) {
    beginCollective(Operation.REDUCE_SCATTER);
    try {
      aimApart(data, block);
      blocks(counts, in).filling(out);
      openReduction(Operation.REDUCE_SCATTER, data, out, op, inBlocks.digest());
      reductions.reduce(out, op.width, inBlocks, in);
    } finally {
      endCollective();
    }
  }

  private void scan(Operation operation, Object data, Op op) {
    beginCollective(operation);
    try {
      openReduction(operation, data, target(data), op, Signature.NONE);
      reductions.scan(in, op.width, operation == Operation.EXCLUSIVE_SCAN);
    } finally {
      endCollective();
    }
  }

  private void gather(
      Operation operation, Object block, @Nullable Object all, int @Nullable [] counts, int root) {
    beginCollective(operation);
    try {
      boolean equal = operation == Operation.GATHER;
      if (isRoot(root)) {
        aim(block, atRoot(all));
        blocks(equal ? null : atRoot(counts), out).filling(in);
      } else {
        source(block);
      }
      team.open(operation, null, out.element(), equal ? out.count() : Signature.NONE, root);
      movements.gather(out, in, inBlocks, equal, root);
    } finally {
      endCollective();
    }
  }

  private void scatter(
      Operation operation, @Nullable Object all, int @Nullable [] counts, Object block, int root) {
    beginCollective(operation);
    try {
      boolean equal = operation == Operation.SCATTER;
      if (isRoot(root)) {
        aim(atRoot(all), block);
        blocks(equal ? null : atRoot(counts), in).filling(out);
      } else {
        target(block);
      }
      team.open(operation, null, in.element(), equal ? in.count() : Signature.NONE, root);
      movements.scatter(out, inBlocks, in, equal, root);
    } finally {
      endCollective();
    }
  }

  private void allGather(Operation operation, Object block, Object all, int @Nullable [] counts) {
    beginCollective(operation);
    try {
      aim(block, all);
      blocks(counts, out).filling(in);
      team.open(operation, null, in.element(), in.count(), inBlocks.digest());
      movements.allGather(out, in, inBlocks);
    } finally {
      endCollective();
    }
  }

  private Communicator split(Operation operation, long color, int key) {
    beginCollective(operation);
    try {
      team.open(operation, Signature.NONE);
      long[] all = movements.allGather(color, key);
      return derive(
          IntStream.range(0, size())
              .filter(rank -> all[2 * rank] == color)
              .boxed()
              .sorted(Comparator.comparingLong(rank -> all[2 * rank + 1]))
              .map(peers.members::get)
              .toList());
    } finally {
      endCollective();
    }
  }

  private Communicator derive(List<Member> members) {
    return new Communicator(session, session.table.derive(id(), members));
  }

  private void openReduction(Operation operation, Object data, Span span, Op op, int root) {
    if (span.element() == Element.BYTE
        && (data instanceof MemorySegment || data instanceof ByteBuffer)) {
      throw new IllegalArgumentException(
          "a reduction needs a type: use Slice.of(segment, layout), or a view such as asIntBuffer()");
    }
    op.check(span.element(), span.count());
    team.open(operation, op, span.element(), span.count(), root);
  }

  /** Blocks with these counts, or else all the size of this rank's own. */
  private Blocks blocks(int @Nullable [] counts, Span own) {
    return counts == null ? inBlocks.each(own.count()) : inBlocks.of(counts).having(rank(), own);
  }

  private boolean isRoot(int root) {
    if (Recorder.ON) {
      Recorder.get().rooted(root);
    }
    return peers.checked(root, "root") == rank();
  }

  private Span source(Object data) {
    return engine.views.aim(out, data);
  }

  private Span target(Object data) {
    return engine.views.toWrite(in, data);
  }

  private void aim(Object outgoing, Object incoming) {
    if (source(outgoing).element() != target(incoming).element()) {
      throw new IllegalArgumentException(
          "cannot send " + out.element() + "s and receive " + in.element() + "s in one collective");
    }
  }

  private void aimApart(Object outgoing, Object incoming) {
    aim(outgoing, incoming);
    checkApart(out, in);
  }

  private static <T> T atRoot(@Nullable T argument) {
    if (argument == null) {
      throw new IllegalArgumentException("only ranks other than the root may pass null");
    }
    return argument;
  }
}
