package dev.convene.comm;

import dev.convene.pmix.App;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Proc;
import dev.convene.ranklog.CommTable;
import dev.convene.ranklog.GlobalId;
import dev.convene.ranklog.Member;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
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
 */
public final class Communicator extends Collectives {
  /** An index travels in a double. */
  private static final long MAX_EXACT_INDEX = 1L << 53;

  private final IntraPlanner blockingPlanner = newPlanner(new CollectiveCall(collectives));
  private final int[] oneInt = new int[1];
  private final long[] oneLong = new long[1];
  private final double[] oneDouble = new double[1];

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

  /**
   * This rank's client of the launcher, for published names and the job's keys. It closes with the
   * world. Empty if no launcher started the process.
   */
  public static Optional<Pmix> pmix() {
    return Session.get().launcher();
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

  /** The root's value. */
  public int broadcast(int value, int root) {
    try (IntraPlanner planner = blocking(ApiCall.BROADCAST)) {
      oneInt[0] = value;
      planner.broadcast(oneInt, root);
      return oneInt[0];
    }
  }

  /** The root's value. */
  public long broadcast(long value, int root) {
    try (IntraPlanner planner = blocking(ApiCall.BROADCAST)) {
      oneLong[0] = value;
      planner.broadcast(oneLong, root);
      return oneLong[0];
    }
  }

  /** The root's value. */
  public double broadcast(double value, int root) {
    try (IntraPlanner planner = blocking(ApiCall.BROADCAST)) {
      oneDouble[0] = value;
      planner.broadcast(oneDouble, root);
      return oneDouble[0];
    }
  }

  /**
   * As {@link #broadcast(Object, int)}, but the root's data may be shorter than the others', if
   * none has more than 256 KB. Returns the root's number of elements.
   */
  public long broadcastAtMost(Object data, int root) {
    try (IntraPlanner planner = blocking(ApiCall.BROADCAST)) {
      return planner.broadcastAtMost(data, root);
    }
  }

  /** On the root, the combination of one value from each rank. Elsewhere, the value itself. */
  public long reduce(long value, Op op, int root) {
    try (IntraPlanner planner = blocking(ApiCall.REDUCE)) {
      oneLong[0] = value;
      planner.reduce(oneLong, op, root);
      return oneLong[0];
    }
  }

  /** On the root, the combination of one value from each rank. Elsewhere, the value itself. */
  public double reduce(double value, Op op, int root) {
    try (IntraPlanner planner = blocking(ApiCall.REDUCE)) {
      oneDouble[0] = value;
      planner.reduce(oneDouble, op, root);
      return oneDouble[0];
    }
  }

  /** The combination of one value from each rank. */
  public long allReduce(long value, Op op) {
    try (IntraPlanner planner = blocking(ApiCall.ALL_REDUCE)) {
      oneLong[0] = value;
      planner.allReduce(oneLong, op);
      return oneLong[0];
    }
  }

  /** The combination of one value from each rank. */
  public double allReduce(double value, Op op) {
    try (IntraPlanner planner = blocking(ApiCall.ALL_REDUCE)) {
      oneDouble[0] = value;
      planner.allReduce(oneDouble, op);
      return oneDouble[0];
    }
  }

  /** The largest of all ranks' values, and the lowest rank that has it. */
  public Located maxLocation(double value) {
    return maxLocation(value, rank());
  }

  /** The largest of all ranks' values, and the lowest index that came with it. */
  public Located maxLocation(double value, long index) {
    return locate(value, index, Op.MAX_LOCATION);
  }

  /** The smallest of all ranks' values, and the lowest rank that has it. */
  public Located minLocation(double value) {
    return minLocation(value, rank());
  }

  /** The smallest of all ranks' values, and the lowest index that came with it. */
  public Located minLocation(double value, long index) {
    return locate(value, index, Op.MIN_LOCATION);
  }

  /** Replaces each rank's data with the reduction of its own data and that of all lower ranks. */
  public void scan(Object data, Op op) {
    try (IntraPlanner planner = blocking(ApiCall.SCAN)) {
      planner.scan(data, op);
    }
  }

  /** Starts {@link #scan(Object, Op)}. */
  public Request scanAsync(Object data, Op op) {
    return start(ApiCall.SCAN_ASYNC, planner -> ((IntraPlanner) planner).scan(data, op));
  }

  /** As {@link #scan}, but without the rank's own data. Rank 0's data does not change. */
  public void exclusiveScan(Object data, Op op) {
    try (IntraPlanner planner = blocking(ApiCall.EXCLUSIVE_SCAN)) {
      planner.scan(data, op);
    }
  }

  /** Starts {@link #exclusiveScan(Object, Op)}. */
  public Request exclusiveScanAsync(Object data, Op op) {
    return start(ApiCall.EXCLUSIVE_SCAN_ASYNC, planner -> ((IntraPlanner) planner).scan(data, op));
  }

  /**
   * A collective in which each rank names its own partners, as on a graph. It sends each entry of
   * {@code outgoing} to the destination at that index, and fills each of {@code incoming} from its
   * source. Blocks between two ranks match in their order, and {@code NO_RANK} is skipped. Nothing
   * checks that the incoming data is apart from the outgoing.
   */
  public void exchange(
      int[] destinations, @Nullable Object[] outgoing, int[] sources, @Nullable Object[] incoming) {
    try (IntraPlanner planner = blocking(ApiCall.EXCHANGE)) {
      planner.exchange(destinations, outgoing, sources, incoming, false);
    }
  }

  /** Starts {@link #exchange(int[], Object[], int[], Object[])}. */
  public Request exchangeAsync(
      int[] destinations, @Nullable Object[] outgoing, int[] sources, @Nullable Object[] incoming) {
    return start(
        ApiCall.EXCHANGE_ASYNC,
        planner ->
            ((IntraPlanner) planner).exchange(destinations, outgoing, sources, incoming, false));
  }

  /**
   * Arranges the ranks in a grid, on a new communicator in which they keep their ranks. All ranks
   * must call it.
   *
   * @param dimensions the number of ranks along each dimension, whose product is {@link #size}; a 0
   *     is chosen as by {@link CartesianGrid#dimensions(int, int[])}
   * @param periodic whether each dimension wraps around
   */
  public CartesianGrid cartesian(int[] dimensions, boolean[] periodic) {
    return CartesianGrid.create(this, dimensions, periodic);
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
    RankGroup chosen = group().include(ranks);
    if (chosen.rank().isEmpty()) {
      throw new IllegalArgumentException(
          "rank " + rank() + " is not among " + Arrays.toString(ranks));
    }
    return create(chosen);
  }

  /** As {@link #create(int...)}, for a group whose members are all in this communicator. */
  public Communicator create(RankGroup group) {
    begin(ApiCall.CREATE);
    try {
      if (group.rank().isEmpty()) {
        throw new IllegalArgumentException("rank " + rank() + " is not in the group");
      } else if (group.difference(group()).size() > 0) {
        throw new IllegalArgumentException("the group has members that are not in " + this);
      }
      return derive(group.members);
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
    try (IntraPlanner planner = blocking(ApiCall.CONNECT)) {
      return new InterCommunicatorFactory(session, planner)
          .connect(
              peers.checkRank(leader, "leader"),
              () ->
                  new InterCommunicatorFactory.RemoteLeader(
                      bridge.peers.peer(bridge.peers.checkRank(remoteLeader, "remote leader")),
                      bridge.id(),
                      checkTag(tag)));
    }
  }

  /**
   * Creates an inter-communicator with a group that shares no communicator with this one, and may
   * be of another job. That group makes the same call.
   *
   * @param leader the local leader; the arguments after this one are used only on that rank
   * @param channel a name that both leaders pass, and that no other call under way has
   */
  public InterCommunicator connect(
      int leader, @Nullable Proc remoteLeader, @Nullable String channel) {
    try (IntraPlanner planner = blocking(ApiCall.CONNECT)) {
      return new InterCommunicatorFactory(session, planner)
          .connect(peers.checkRank(leader, "leader"), remoteLeader, channel);
    }
  }

  /**
   * Starts a job of JVM ranks, and waits until it has opened its world. The new job reaches these
   * ranks through {@link #parent}. All ranks must call it; only rank 0's programs are used.
   */
  public InterCommunicator spawn(App... apps) {
    return spawn(0, apps);
  }

  /** As {@link #spawn(App...)}, with the programs of this root. */
  public InterCommunicator spawn(int root, App... apps) {
    try (IntraPlanner planner = blocking(ApiCall.SPAWN)) {
      return new InterCommunicatorFactory(session, planner)
          .spawn(peers.checkRank(root, "root"), apps);
    }
  }

  /** Merges all ranks' tables of their open communicators, in a logarithmic number of rounds. */
  public Census census() {
    try (IntraPlanner planner = blocking(ApiCall.CENSUS)) {
      return Census.take(planner, session.table.catalog());
    }
  }

  @Override
  IntraPlanner newPlanner(Schedule schedule) {
    return new IntraPlanner(this, schedule);
  }

  @Override
  IntraPlanner blocking(ApiCall call) {
    beginCollective(call);
    blockingPlanner.call = call;
    return blockingPlanner;
  }

  InterCommunicator connectToParent(Proc parent) {
    try (IntraPlanner planner = blocking(ApiCall.CONNECT)) {
      return new InterCommunicatorFactory(session, planner).connectToParent(parent);
    }
  }

  /** A new communicator of these ranks, once a barrier has shown that all have the same digest. */
  Communicator createAgreed(ApiCall call, int digest, int[] ranks) {
    try (IntraPlanner planner = blocking(call)) {
      planner.schedule.begin(call, digest);
      planner.movement.barrier();
      return derive(Arrays.stream(ranks).mapToObj(peers.members::get).toList());
    }
  }

  private Located locate(double value, long index, Op op) {
    if (index > MAX_EXACT_INDEX || index < -MAX_EXACT_INDEX) {
      throw new IllegalArgumentException("an index must be within 2^53 of 0, but is " + index);
    }
    double[] pair = {value, (double) index};
    allReduce(pair, op);
    return new Located(pair[0], (long) pair[1]);
  }

  private Communicator split(ApiCall call, long color, int key) {
    try (IntraPlanner planner = blocking(call)) {
      planner.schedule.begin(call, CollectiveSignature.NONE);
      return derive(peers.withColor(color, planner.movement.allGather(color, key), 0, size()));
    }
  }

  private Communicator derive(List<Member> members) {
    return new Communicator(session, session.table.derive(id(), members));
  }
}
