package dev.convene.comm;

import dev.convene.comm.link.Frame;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pairs messages with receives in MPI's order: the oldest receive that fits takes a message, and
 * the oldest message that fits goes to a receive. The queues are by peer, so that one peer's
 * backlog does not slow down the others.
 */
final class Matcher {
  private final Chain<Transfer> wildcards = new Chain<>();
  private final Chain<Transfer> probes = new Chain<>();
  private final List<Peer> peersWithStrays = new ArrayList<>();
  private final List<ArrayDeque<Stray>> spares =
      Stream.generate(ArrayDeque<Stray>::new).limit(Integer.SIZE).toList();
  private long clock;

  /** Starts a receive or a probe. */
  void post(Transfer receive, boolean probe) {
    Peer source = receive.peer != null ? receive.peer : oldestSource(receive);
    Stray stray = source == null ? null : strayFor(receive, source);
    if (source != null && stray != null) {
      if (probe) {
        show(receive, source, stray);
      } else {
        take(receive, source, stray);
      }
    } else if (source != null && source.loss != null) {
      receive.fail(source.loss);
    } else {
      receive.number = clock++;
      (probe ? probes : source == null ? wildcards : source.posted).add(receive);
      if (source != null) {
        source.dial();
      }
    }
  }

  /** Whether no message of this peer's waits for a receive, and no receive for one. */
  boolean hasNothingFor(Peer source) {
    return source.strays.isEmpty() && source.posted.isEmpty() && wildcards.isEmpty();
  }

  /** The receive that this message is for. It stays posted until it is {@link #withdraw}n. */
  @Nullable Transfer receiveFor(Peer source, Frame frame) {
    Transfer named = firstMatch(source.posted, frame);
    Transfer wild = firstMatch(wildcards, frame);
    return named == null || (wild != null && wild.number < named.number) ? wild : named;
  }

  /** False if it has been matched, or was never posted. */
  boolean withdraw(Transfer receive) {
    return (receive.peer == null ? wildcards : receive.peer.posted).remove(receive)
        || probes.remove(receive);
  }

  /** Keeps a message that no receive wants yet. */
  void keep(Peer source, Frame frame, MemorySegment memory, long offer) {
    int sizeClass = Stray.sizeClassOf(frame.size);
    Stray spare = spares.get(sizeClass).pollLast();
    Stray stray = spare == null ? new Stray(sizeClass) : spare;
    stray.context = frame.context;
    stray.label = frame.label;
    stray.shape = frame.shape;
    stray.total = frame.total;
    stray.offer = offer;
    stray.arrival = clock++;
    MemorySegment.copy(memory, frame.payload, stray.memory, 0, frame.size);
    if (source.strays.isEmpty()) {
      peersWithStrays.add(source);
    }
    source.strays.add(stray);
    for (Transfer probe = probes.first(), next; probe != null; probe = next) {
      next = probe.next;
      if ((probe.peer == null || probe.peer == source)
          && probe.matches(stray.context, stray.label)) {
        probes.remove(probe);
        show(probe, source, stray);
      }
    }
  }

  void failProbes(Peer source, Fault loss) {
    for (Transfer probe = probes.first(), next; probe != null; probe = next) {
      next = probe.next;
      if (probe.peer == source) {
        probes.remove(probe);
        probe.fail(loss);
      }
    }
  }

  private void take(Transfer receive, Peer source, Stray stray) {
    source.strays.remove(stray);
    if (source.strays.isEmpty()) {
      peersWithStrays.remove(source);
    }
    receive.meet(source, stray.label, stray.shape, stray.total);
    source.complete(receive, stray.memory, 0, stray.offer);
    spares.get(stray.sizeClass).addLast(stray);
  }

  private static void show(Transfer probe, Peer source, Stray stray) {
    probe.peer = source;
    probe.label = stray.label;
    probe.shape = stray.shape;
    probe.finish();
  }

  private @Nullable Peer oldestSource(Transfer receive) {
    Peer oldest = null;
    long arrival = Long.MAX_VALUE;
    for (int i = 0; i < peersWithStrays.size(); i++) {
      Stray stray = strayFor(receive, peersWithStrays.get(i));
      if (stray != null && stray.arrival < arrival) {
        arrival = stray.arrival;
        oldest = peersWithStrays.get(i);
      }
    }
    return oldest;
  }

  private static @Nullable Stray strayFor(Transfer receive, Peer source) {
    Stray stray = source.strays.first();
    while (stray != null && !receive.matches(stray.context, stray.label)) {
      stray = stray.next;
    }
    return stray;
  }

  private static @Nullable Transfer firstMatch(Chain<Transfer> posted, Frame frame) {
    Transfer receive = posted.first();
    while (receive != null && !receive.matches(frame.context, frame.label)) {
      receive = receive.next;
    }
    return receive;
  }
}
