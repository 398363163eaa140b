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
  private final Reductions reductions = new Reductions(collectives);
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
   * All ranks of the job. The first call joins the job, and waits for the other ranks to join. From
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

  /** The inter-communicator to the ranks that started this job with {@link #spawn}, if any did. */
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

  /**
   * Copies the root's data to every rank. For a typed buffer, it appends the root's unread items to
   * the other ranks' buffers.
   */
  public void broadcast(Object data, int root) {
    beginCollective(ApiCall.BROADCAST);
    try {
      boolean isRoot = isRoot(root);
      if (data instanceof Buffer typed) {
        collectives.begin(ApiCall.BROADCAST, root);
        byte[] bytes = movement.broadcast(isRoot ? typed.toByteArray() : new byte[0], root);
        typed.load(isRoot ? new byte[0] : bytes);
        if (CallTracer.ON) {
          CallTracer.get().addBytes(bytes.length);
        }
      } else {
        Span span = isRoot ? resolveOut(data) : resolveIn(data);
        collectives.begin(ApiCall.BROADCAST, null, span.element(), span.count(), root);
        movement.broadcast(span, root);
      }
    } finally {
      endCollective();
    }
  }

  /**
   * Replaces the root's data with the reduction of all ranks' data. The other ranks' data does not
   * change.
   */
  public void reduce(Object data, Op op, int root) {
    beginCollective(ApiCall.REDUCE);
    try {
      Span span = isRoot(root) ? resolveIn(data) : resolveOut(data);
      beginReduction(ApiCall.REDUCE, data, span, op, root);
      reductions.reduce(span, op.width, inBlocks.setSingle(root, span.count()), span);
    } finally {
      endCollective();
    }
  }

  /** Replaces every rank's data with the reduction of all ranks' data. */
  public void allReduce(Object data, Op op) {
    beginCollective(ApiCall.ALL_REDUCE);
    try {
      allReduceInPlace(data, op);
    } finally {
      endCollective();
    }
  }

  /** The combination of one value from each rank. */
  public double allReduce(double value, Op op) {
    beginCollective(ApiCall.ALL_REDUCE);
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
    beginCollective(ApiCall.ALL_REDUCE);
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

  /** Replaces each rank's data with the reduction of its own data and that of all lower ranks. */
  public void scan(Object data, Op op) {
    scan(ApiCall.SCAN, data, op);
  }

  /** As {@link #scan}, but without the rank's own data. Rank 0's data does not change. */
  public void exclusiveScan(Object data, Op op) {
    scan(ApiCall.EXCLUSIVE_SCAN, data, op);
  }

  /** Collects equal blocks at the root. Only the root's {@code all} is used. */
  public void gather(Object block, @Nullable Object all, int root) {
    gather(ApiCall.GATHER, block, all, null, root);
  }

  /** Collects blocks with these counts. Only the root's {@code all} and counts are used. */
  public void gather(Object block, @Nullable Object all, int @Nullable [] counts, int root) {
    gather(ApiCall.GATHER_V, block, all, counts, root);
  }

  /** Sends one equal block from the root to each rank. Only the root's {@code all} is used. */
  public void scatter(@Nullable Object all, Object block, int root) {
    scatter(ApiCall.SCATTER, all, null, block, root);
  }

  /** Scatters blocks with these counts. Only the root's {@code all} and counts are used. */
  public void scatter(@Nullable Object all, int @Nullable [] counts, Object block, int root) {
    scatter(ApiCall.SCATTER_V, all, counts, block, root);
  }

  /** Collects equal blocks on every rank. */
  public void allGather(Object block, Object all) {
    allGather(ApiCall.ALL_GATHER, block, all, null);
  }

  /** Collects blocks with these counts on every rank. */
  public void allGather(Object block, Object all, int[] counts) {
    allGather(ApiCall.ALL_GATHER_V, block, all, counts);
  }

  /** Sends one of the equal blocks of {@code outgoing} to each rank, and receives one from each. */
  public void allToAll(Object outgoing, Object incoming) {
    beginCollective(ApiCall.ALL_TO_ALL);
    try {
      resolveDisjoint(outgoing, incoming);
      long count = out.count() / size();
      outBlocks.setEqual(count).checkCovers(out).checkCovers(in);
      collectives.begin(
          ApiCall.ALL_TO_ALL, null, out.element(), out.count(), CollectiveSignature.NONE);
      movement.allToAll(out, outBlocks, in, outBlocks, true);
    } finally {
      endCollective();
    }
  }

  /** As {@link #allToAll(Object, Object)}, with a count for each block. */
  public void allToAll(Object outgoing, int[] outCounts, Object incoming, int[] inCounts) {
    beginCollective(ApiCall.ALL_TO_ALL_V);
    try {
      resolveDisjoint(outgoing, incoming);
      outBlocks.setCounts(outCounts).checkCovers(out);
      inBlocks.setCounts(inCounts).checkCovers(in);
      if (outCounts[rank()] != inCounts[rank()]) {
        throw new IllegalArgumentException("this rank's two counts for itself differ");
      }
      collectives.begin(
          ApiCall.ALL_TO_ALL_V,
          null,
          out.element(),
          CollectiveSignature.NONE,
          CollectiveSignature.NONE);
      movement.allToAll(out, outBlocks, in, inBlocks, false);
    } finally {
      endCollective();
    }
  }

  /**
   * A new communicator of the same ranks, with a separate context. All ranks must call it, but none
   * blocks.
   */
  public Communicator duplicate() {
    Communicator duplicate;
    begin(ApiCall.DUPLICATE);
    try {
      duplicate = derive(peers.members);
    } finally {
      end();
    }
    return copyAttributesTo(duplicate);
  }

  /** A new communicator of the ranks that pass the same color, ordered by key and then by rank. */
  public Communicator split(int color, int key) {
    return split(ApiCall.SPLIT, color, key);
  }

  /** A new communicator of the ranks on this rank's host. */
  public Communicator splitByHost() {
    return split(ApiCall.SPLIT_BY_HOST, GlobalId.ofWorld(host()), 0);
  }

  /**
   * A new communicator of these ranks, in this order. Exactly these ranks must call it, but none
   * blocks.
   */
  public Communicator create(int... ranks) {
    begin(ApiCall.CREATE);
    try {
      List<Member> members =
          Arrays.stream(ranks)
              .mapToObj(r -> peers.members.get(peers.checkRank(r, "member")))
              .toList();
      if (Arrays.stream(ranks).distinct().count() < ranks.length) {
        throw new IllegalArgumentException("a rank is named twice in " + Arrays.toString(ranks));
      } else if (!members.contains(endpoint.self().member)) {
        throw new IllegalArgumentException(
            "rank " + rank() + " is not among " + Arrays.toString(ranks));
      }
      return derive(members);
    } finally {
      end();
    }
  }

  /**
   * Creates an inter-communicator with another group, which makes the same call.
   *
   * @param leader the local leader; the arguments after this one are used only on that rank
   * @param bridge a communicator that contains both leaders
   * @param remoteLeader the other leader's rank in {@code bridge}
   * @param tag the tag of the leaders' messages on {@code bridge}
   */
  public InterCommunicator connect(int leader, PointToPoint bridge, int remoteLeader, int tag) {
    beginCollective(ApiCall.CONNECT);
    try {
      peers.checkRank(leader, "leader");
      return new InterCommunicatorFactory(session, this)
          .connect(
              ApiCall.CONNECT,
              leader,
              () ->
                  new InterCommunicatorFactory.RemoteLeader(
                      bridge.peers.peer(bridge.peers.checkRank(remoteLeader, "remote leader")),
                      bridge.id(),
                      checkTag(tag)));
    } finally {
      endCollective();
    }
  }

  /**
   * Starts a job of JVM ranks, and waits until it has opened its world. The new job reaches these
   * ranks through {@link #parent}. All ranks must call it; only rank 0's programs are used.
   */
  public InterCommunicator spawn(App... apps) {
    beginCollective(ApiCall.SPAWN);
    try {
      return new InterCommunicatorFactory(session, this).spawn(apps);
    } finally {
      endCollective();
    }
  }

  /** Merges all ranks' tables of their open communicators, in a logarithmic number of rounds. */
  public Census census() {
    beginCollective(ApiCall.CENSUS);
    try {
      collectives.begin(ApiCall.CENSUS, CollectiveSignature.NONE);
      return Census.take(collectives, movement, session.table.catalog());
    } finally {
      endCollective();
    }
  }

  @Override
  void endCollective() {
    if (CallTracer.ON) {
      CallTracer.get().endCollective(out, in);
    }
    out.clear();
    in.clear();
    super.endCollective();
  }

  private void allReduceInPlace(Object data, Op op) {
    beginReduction(ApiCall.ALL_REDUCE, data, resolveIn(data), op, CollectiveSignature.NONE);
    reductions.allReduce(in, op.width);
  }

  private void reduceAndScatter(Object data, Object block, Op op, int @Nullable [] counts) {
    beginCollective(ApiCall.REDUCE_SCATTER);
    try {
      resolveDisjoint(data, block);
      blocks(counts, in).checkCovers(out);
      beginReduction(ApiCall.REDUCE_SCATTER, data, out, op, inBlocks.digest());
      reductions.reduce(out, op.width, inBlocks, in);
    } finally {
      endCollective();
    }
  }

  private void scan(ApiCall call, Object data, Op op) {
    beginCollective(call);
    try {
      beginReduction(call, data, resolveIn(data), op, CollectiveSignature.NONE);
      reductions.scan(in, op.width, call == ApiCall.EXCLUSIVE_SCAN);
    } finally {
      endCollective();
    }
  }

  private void gather(
      ApiCall call, Object block, @Nullable Object all, int @Nullable [] counts, int root) {
    beginCollective(call);
    try {
      boolean equal = call == ApiCall.GATHER;
      if (isRoot(root)) {
        resolve(block, atRoot(all));
        blocks(equal ? null : atRoot(counts), out).checkCovers(in);
      } else {
        resolveOut(block);
      }
      collectives.begin(
          call, null, out.element(), equal ? out.count() : CollectiveSignature.NONE, root);
      movement.gather(out, in, inBlocks, equal, root);
    } finally {
      endCollective();
    }
  }

  private void scatter(
      ApiCall call, @Nullable Object all, int @Nullable [] counts, Object block, int root) {
    beginCollective(call);
    try {
      boolean equal = call == ApiCall.SCATTER;
      if (isRoot(root)) {
        resolve(atRoot(all), block);
        blocks(equal ? null : atRoot(counts), in).checkCovers(out);
      } else {
        resolveIn(block);
      }
      collectives.begin(
          call, null, in.element(), equal ? in.count() : CollectiveSignature.NONE, root);
      movement.scatter(out, inBlocks, in, equal, root);
    } finally {
      endCollective();
    }
  }

  private void allGather(ApiCall call, Object block, Object all, int @Nullable [] counts) {
    beginCollective(call);
    try {
      resolve(block, all);
      blocks(counts, out).checkCovers(in);
      collectives.begin(call, null, in.element(), in.count(), inBlocks.digest());
      movement.allGather(out, in, inBlocks);
    } finally {
      endCollective();
    }
  }

  private Communicator split(ApiCall call, long color, int key) {
    beginCollective(call);
    try {
      collectives.begin(call, CollectiveSignature.NONE);
      long[] all = movement.allGather(color, key);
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

  private void beginReduction(ApiCall call, Object data, Span span, Op op, int root) {
    if (span.element() == Element.BYTE
        && (data instanceof MemorySegment || data instanceof ByteBuffer)) {
      throw new IllegalArgumentException(
          "a reduction needs a type: use Slice.of(segment, layout), or a view such as asIntBuffer()");
    }
    op.check(span.element(), span.count());
    collectives.begin(call, op, span.element(), span.count(), root);
  }

  /** Blocks with these counts. If the counts are null, all blocks have the size of {@code own}. */
  private Blocks blocks(int @Nullable [] counts, Span own) {
    return counts == null
        ? inBlocks.setEqual(own.count())
        : inBlocks.setCounts(counts).checkBlock(rank(), own);
  }

  private boolean isRoot(int root) {
    if (CallTracer.ON) {
      CallTracer.get().setRoot(root);
    }
    return peers.checkRank(root, "root") == rank();
  }

  private Span resolveOut(Object data) {
    return endpoint.resolver.resolve(out, data);
  }

  private Span resolveIn(Object data) {
    return endpoint.resolver.resolveForReceive(in, data);
  }

  private void resolve(Object outgoing, Object incoming) {
    if (resolveOut(outgoing).element() != resolveIn(incoming).element()) {
      throw new IllegalArgumentException(
          "cannot send " + out.element() + "s and receive " + in.element() + "s in one collective");
    }
  }

  private void resolveDisjoint(Object outgoing, Object incoming) {
    resolve(outgoing, incoming);
    checkNoOverlap(out, in);
  }

  private static <T> T atRoot(@Nullable T argument) {
    if (argument == null) {
      throw new IllegalArgumentException("only ranks other than the root may pass null");
    }
    return argument;
  }
}
