package dev.convene.comm;

import org.jspecify.annotations.Nullable;

/**
 * The basic {@link Collectives}, with overloads for the common kinds of data, so that an IDE shows
 * what a call takes. Every overload does what the form with {@code Object} does.
 */
public sealed interface TypedCollectives permits Collectives {
  /**
   * Copies the root's data to every rank. For a typed buffer, it appends the root's unread items to
   * the other ranks' buffers; only the blocking form takes one, and only in a {@link Communicator}.
   */
  void broadcast(Object data, int root);

  /** As {@link #broadcast(Object, int)}. */
  default void broadcast(byte[] data, int root) {
    broadcast((Object) data, root);
  }

  /** As {@link #broadcast(Object, int)}. */
  default void broadcast(int[] data, int root) {
    broadcast((Object) data, root);
  }

  /** As {@link #broadcast(Object, int)}. */
  default void broadcast(long[] data, int root) {
    broadcast((Object) data, root);
  }

  /** As {@link #broadcast(Object, int)}. */
  default void broadcast(float[] data, int root) {
    broadcast((Object) data, root);
  }

  /** As {@link #broadcast(Object, int)}. */
  default void broadcast(double[] data, int root) {
    broadcast((Object) data, root);
  }

  /** As {@link #broadcast(Object, int)}. */
  default void broadcast(Slice data, int root) {
    broadcast((Object) data, root);
  }

  /**
   * Replaces the root's data with the reduction of all ranks' data. The other ranks' data does not
   * change.
   */
  void reduce(Object data, Op op, int root);

  /** As {@link #reduce(Object, Op, int)}. */
  default void reduce(byte[] data, Op op, int root) {
    reduce((Object) data, op, root);
  }

  /** As {@link #reduce(Object, Op, int)}. */
  default void reduce(int[] data, Op op, int root) {
    reduce((Object) data, op, root);
  }

  /** As {@link #reduce(Object, Op, int)}. */
  default void reduce(long[] data, Op op, int root) {
    reduce((Object) data, op, root);
  }

  /** As {@link #reduce(Object, Op, int)}. */
  default void reduce(float[] data, Op op, int root) {
    reduce((Object) data, op, root);
  }

  /** As {@link #reduce(Object, Op, int)}. */
  default void reduce(double[] data, Op op, int root) {
    reduce((Object) data, op, root);
  }

  /** As {@link #reduce(Object, Op, int)}. */
  default void reduce(Slice data, Op op, int root) {
    reduce((Object) data, op, root);
  }

  /** Replaces every rank's data with the reduction of all ranks' data. */
  void allReduce(Object data, Op op);

  /** As {@link #allReduce(Object, Op)}. */
  default void allReduce(byte[] data, Op op) {
    allReduce((Object) data, op);
  }

  /** As {@link #allReduce(Object, Op)}. */
  default void allReduce(int[] data, Op op) {
    allReduce((Object) data, op);
  }

  /** As {@link #allReduce(Object, Op)}. */
  default void allReduce(long[] data, Op op) {
    allReduce((Object) data, op);
  }

  /** As {@link #allReduce(Object, Op)}. */
  default void allReduce(float[] data, Op op) {
    allReduce((Object) data, op);
  }

  /** As {@link #allReduce(Object, Op)}. */
  default void allReduce(double[] data, Op op) {
    allReduce((Object) data, op);
  }

  /** As {@link #allReduce(Object, Op)}. */
  default void allReduce(Slice data, Op op) {
    allReduce((Object) data, op);
  }

  /** Combines all ranks' data, and gives each rank one of the result's equal blocks. */
  void reduceScatter(Object data, Object block, Op op);

  /** As {@link #reduceScatter(Object, Object, Op)}. */
  default void reduceScatter(byte[] data, byte[] block, Op op) {
    reduceScatter((Object) data, block, op);
  }

  /** As {@link #reduceScatter(Object, Object, Op)}. */
  default void reduceScatter(int[] data, int[] block, Op op) {
    reduceScatter((Object) data, block, op);
  }

  /** As {@link #reduceScatter(Object, Object, Op)}. */
  default void reduceScatter(long[] data, long[] block, Op op) {
    reduceScatter((Object) data, block, op);
  }

  /** As {@link #reduceScatter(Object, Object, Op)}. */
  default void reduceScatter(float[] data, float[] block, Op op) {
    reduceScatter((Object) data, block, op);
  }

  /** As {@link #reduceScatter(Object, Object, Op)}. */
  default void reduceScatter(double[] data, double[] block, Op op) {
    reduceScatter((Object) data, block, op);
  }

  /** As {@link #reduceScatter(Object, Object, Op)}. */
  default void reduceScatter(Slice data, Slice block, Op op) {
    reduceScatter((Object) data, block, op);
  }

  /** Collects equal blocks at the root. Only the root's {@code all} is used. */
  void gather(Object block, @Nullable Object all, int root);

  /** As {@link #gather(Object, Object, int)}. */
  default void gather(byte[] block, byte @Nullable [] all, int root) {
    gather((Object) block, all, root);
  }

  /** As {@link #gather(Object, Object, int)}. */
  default void gather(int[] block, int @Nullable [] all, int root) {
    gather((Object) block, all, root);
  }

  /** As {@link #gather(Object, Object, int)}. */
  default void gather(long[] block, long @Nullable [] all, int root) {
    gather((Object) block, all, root);
  }

  /** As {@link #gather(Object, Object, int)}. */
  default void gather(float[] block, float @Nullable [] all, int root) {
    gather((Object) block, all, root);
  }

  /** As {@link #gather(Object, Object, int)}. */
  default void gather(double[] block, double @Nullable [] all, int root) {
    gather((Object) block, all, root);
  }

  /** As {@link #gather(Object, Object, int)}. */
  default void gather(Slice block, @Nullable Slice all, int root) {
    gather((Object) block, all, root);
  }

  /** Sends one equal block from the root to each rank. Only the root's {@code all} is used. */
  void scatter(@Nullable Object all, Object block, int root);

  /** As {@link #scatter(Object, Object, int)}. */
  default void scatter(byte @Nullable [] all, byte[] block, int root) {
    scatter((Object) all, block, root);
  }

  /** As {@link #scatter(Object, Object, int)}. */
  default void scatter(int @Nullable [] all, int[] block, int root) {
    scatter((Object) all, block, root);
  }

  /** As {@link #scatter(Object, Object, int)}. */
  default void scatter(long @Nullable [] all, long[] block, int root) {
    scatter((Object) all, block, root);
  }

  /** As {@link #scatter(Object, Object, int)}. */
  default void scatter(float @Nullable [] all, float[] block, int root) {
    scatter((Object) all, block, root);
  }

  /** As {@link #scatter(Object, Object, int)}. */
  default void scatter(double @Nullable [] all, double[] block, int root) {
    scatter((Object) all, block, root);
  }

  /** As {@link #scatter(Object, Object, int)}. */
  default void scatter(@Nullable Slice all, Slice block, int root) {
    scatter((Object) all, block, root);
  }

  /** Collects equal blocks on every rank. */
  void allGather(Object block, Object all);

  /** As {@link #allGather(Object, Object)}. */
  default void allGather(byte[] block, byte[] all) {
    allGather((Object) block, all);
  }

  /** As {@link #allGather(Object, Object)}. */
  default void allGather(int[] block, int[] all) {
    allGather((Object) block, all);
  }

  /** As {@link #allGather(Object, Object)}. */
  default void allGather(long[] block, long[] all) {
    allGather((Object) block, all);
  }

  /** As {@link #allGather(Object, Object)}. */
  default void allGather(float[] block, float[] all) {
    allGather((Object) block, all);
  }

  /** As {@link #allGather(Object, Object)}. */
  default void allGather(double[] block, double[] all) {
    allGather((Object) block, all);
  }

  /** As {@link #allGather(Object, Object)}. */
  default void allGather(Slice block, Slice all) {
    allGather((Object) block, all);
  }

  /** Sends one of the equal blocks of {@code outgoing} to each rank, and receives one from each. */
  void allToAll(Object outgoing, Object incoming);

  /** As {@link #allToAll(Object, Object)}. */
  default void allToAll(byte[] outgoing, byte[] incoming) {
    allToAll((Object) outgoing, incoming);
  }

  /** As {@link #allToAll(Object, Object)}. */
  default void allToAll(int[] outgoing, int[] incoming) {
    allToAll((Object) outgoing, incoming);
  }

  /** As {@link #allToAll(Object, Object)}. */
  default void allToAll(long[] outgoing, long[] incoming) {
    allToAll((Object) outgoing, incoming);
  }

  /** As {@link #allToAll(Object, Object)}. */
  default void allToAll(float[] outgoing, float[] incoming) {
    allToAll((Object) outgoing, incoming);
  }

  /** As {@link #allToAll(Object, Object)}. */
  default void allToAll(double[] outgoing, double[] incoming) {
    allToAll((Object) outgoing, incoming);
  }

  /** As {@link #allToAll(Object, Object)}. */
  default void allToAll(Slice outgoing, Slice incoming) {
    allToAll((Object) outgoing, incoming);
  }
}
