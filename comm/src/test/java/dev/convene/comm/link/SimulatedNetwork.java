package dev.convene.comm.link;

import dev.convene.comm.link.ConnectResult.Connected;
import dev.convene.comm.link.ConnectResult.Failed;
import dev.convene.comm.link.ConnectResult.PeerState;
import dev.convene.comm.link.SimulatedScheduler.Event;
import dev.convene.comm.link.SimulatedSocket.Stream;
import dev.convene.comm.memory.Area;
import dev.convene.pmix.data.Proc;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * Takes the place of every rank's {@link ConnectionManager}. It connects ranks with the real {@link
 * RingLink} and {@link SocketLink}, over simulated sockets. The seed decides which kind a pair
 * gets, the size of its buffers, and when the connection is made.
 */
public final class SimulatedNetwork {
  /** The smallest ring, whose eager limit is 8 KB, and one that has the full eager limit. */
  private static final int[] RING_SIZES = {32 << 10, 256 << 10};

  private static final int[] SOCKET_BUFFER_SIZES = {5000, 70_000};

  private final RandomGenerator random;
  private final SimulatedScheduler scheduler;
  private final Map<Proc, Consumer<ConnectResult>> listeners = new HashMap<>();
  private final Map<Proc, List<Link>> links = new HashMap<>();
  private final Map<Proc, PeerState> gone = new HashMap<>();
  private final Set<Set<Proc>> connected = new HashSet<>();

  /** The connections that were asked for and not yet made, as caller and callee. */
  private final List<List<Proc>> pending = new ArrayList<>();

  public SimulatedNetwork(RandomGenerator random, SimulatedScheduler scheduler) {
    this.random = random;
    this.scheduler = scheduler;
    scheduler.add(new Event(() -> !pending.isEmpty(), this::completeOneConnection));
  }

  public Selector newSelector() {
    return new SimulatedSelector(scheduler);
  }

  public void listen(Proc rank, Consumer<ConnectResult> results) {
    listeners.put(rank, results);
    links.put(rank, new ArrayList<>());
  }

  public void connect(Proc caller, Proc callee) {
    pending.add(List.of(caller, callee));
  }

  /** As {@link ConnectionManager#close}: the rank's own connections are still made. */
  public void stopListening(Proc rank) {
    gone.put(rank, PeerState.CLOSED);
    while (pending.stream().anyMatch(pair -> pair.getFirst().equals(rank))) {
      scheduler.switchRanks();
    }
  }

  /** What the kernel does when a rank's process dies. */
  public void kill(Proc rank) {
    gone.put(rank, PeerState.DIED);
    pending.removeIf(pair -> pair.getFirst().equals(rank));
    links.get(rank).forEach(Link::close);
  }

  private void completeOneConnection() {
    List<Proc> pair = pending.remove(random.nextInt(pending.size()));
    Proc caller = pair.getFirst();
    Proc callee = pair.getLast();
    if (connected.contains(Set.of(caller, callee))) {
      return;
    } else if (gone.containsKey(callee)) {
      listeners.get(caller).accept(new Failed(callee, "Connection refused", gone.get(callee)));
      return;
    }
    connected.add(Set.of(caller, callee));
    Stream forth = newStream();
    Stream back = newStream();
    SimulatedSocket callers = new SimulatedSocket(back, forth, random, scheduler);
    SimulatedSocket callees = new SimulatedSocket(forth, back, random, scheduler);
    if (random.nextBoolean()) {
      int size = RING_SIZES[random.nextInt(RING_SIZES.length)];
      Area memory = Ring.allocate(2 * Ring.footprint(size));
      handOver(caller, callee, RingLink.between(memory, size, true, callers));
      handOver(callee, caller, RingLink.between(memory, size, false, callees));
    } else {
      handOver(caller, callee, new SocketLink(callers));
      handOver(callee, caller, new SocketLink(callees));
    }
  }

  private Stream newStream() {
    Stream stream = new Stream(SOCKET_BUFFER_SIZES[random.nextInt(SOCKET_BUFFER_SIZES.length)]);
    scheduler.add(new Event(stream::hasBytesInFlight, () -> stream.deliverSome(random)));
    return stream;
  }

  private void handOver(Proc owner, Proc peer, Link link) {
    links.get(owner).add(link);
    listeners.get(owner).accept(new Connected(peer, link));
  }
}
