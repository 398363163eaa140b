package dev.convene.comm;

import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import org.jspecify.annotations.Nullable;

/**
 * What one rank does in a collective: steps, in rounds that {@link #await} ends.
 *
 * <p>An algorithm gives its steps to a schedule, and does not know when they run. A {@link
 * CollectiveCall} runs each step at once, so a blocking collective stores nothing. A {@link
 * ScheduleRecorder} stores the steps of a non-blocking collective, which progress later gives to a
 * {@code CollectiveCall}. So an algorithm must touch data only through these methods.
 *
 * <p>In an inter-communicator, {@link #rank} and {@link #size} are those of this side, and the
 * ranks of the other side follow from {@code size} on.
 */
abstract sealed class Schedule permits CollectiveCall, ScheduleRecorder {
  final int rank;
  final int size;

  Schedule(int rank, int size) {
    this.rank = rank;
    this.size = size;
  }

  /** Begins a collective. All ranks must give the same arguments. */
  abstract void begin(ApiCall call, @Nullable Op op, Element element, long count, int root);

  /** Begins a collective whose ranks need not agree on a type or a count. */
  final void begin(ApiCall call, int root) {
    begin(call, null, Element.BYTE, CollectiveSignature.NONE, root);
  }

  abstract void send(Span data, long from, long count, int to);

  abstract void receive(Span data, long from, long count, int source);

  /** Starts a receive that combines its message with the data. A round may have only one. */
  abstract void receiveAndReduce(Span data, long from, long count, int source);

  /** Combines another rank's elements with this rank's. */
  abstract void reduce(Span data, Span theirs, int source);

  abstract void copy(Span source, long from, Span target, long to, long count);

  /** Ends a round: the later steps wait for all sends and receives that were started. */
  abstract void await();

  /** Receives into the whole of {@code data}, and ends the round. */
  void receiveAndAwait(Span data, int source) {
    receive(data, 0, data.count(), source);
    await();
  }

  /** The rank at this distance from this rank, modulo the size. */
  final int ahead(int distance) {
    return Math.floorMod(rank + distance, size);
  }
}
