package dev.convene.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.plan.Login;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.plan.plugin.Plugins;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A real Head and real Nodes on simulated hosts, with links that delay, encode and break. */
final class SimCluster {
  private static final Topology FOUR_CORES =
      Topology.of(Map.of(), CpuSet.of(List.of(0, 1, 2, 3)), 4);

  /** A window, and the last piece that may overshoot it. */
  private static final int MAX_UNCREDITED = OutputWindow.SIZE + (256 << 10);

  /** A real link is given up after this silence. */
  private static final Duration HOST_TIMEOUT = Duration.ofSeconds(30);

  final Stalls stalls = new Stalls();
  long memoryLimit = 4L << 30;
  PoolEvents events = PoolEvents.NONE;

  final Map<String, String> files = new HashMap<>();
  final Traffic traffic = new Traffic();
  Tree tree = new Tree(1, 1);
  boolean fabric;
  boolean shared;
  boolean underSlurm;
  final Map<Integer, Node> nodes = new HashMap<>();
  boolean decodes = true;

  private final SimClock clock;
  private final Map<Integer, SimHost> hosts = new TreeMap<>();
  private final Map<Integer, SimLink> links = new HashMap<>();
  private final Map<Integer, Integer> fenceRounds = new HashMap<>();
  private final IdentityHashMap<Object, byte[]> encodings = new IdentityHashMap<>();
  private final Set<SimHost> cutOff = new HashSet<>();
  private SimProcess.Program program;
  private Head head;
  private Node root;

  SimCluster(SimClock clock) {
    this.clock = clock;
  }

  Head start(SimProcess.Program ranks) {
    program = ranks;
    Map<Integer, HostEntry> entries = new LinkedHashMap<>();
    IntStream.range(0, tree.size())
        .forEach(node -> entries.put(node, HostEntry.of(Simulation.hostName(node))));
    root = node(Tree.ROOT, this::toHead);
    head =
        new Head(
            clock,
            new Head.Config(
                tree,
                entries,
                shared,
                remark -> {},
                failure -> {},
                Simulation.hostName(0),
                underSlurm,
                hosts.get(Tree.ROOT).memory(),
                events),
            LaunchFactory.of(Plugins.standard(), clock.random()::nextLong),
            this::toRoot);
    return head;
  }

  void toHead(Message message) {
    clock.soon(() -> head.receive(message));
  }

  void toRoot(Message message) {
    clock.soon(() -> root.receive(message));
  }

  void cut(int node) {
    links.get(node).cut();
  }

  /** Holds all messages on a Node's link to its parent. */
  void stall(int node, Duration time) {
    SimLink link = links.get(node);
    link.held = new ArrayList<>();
    if (time.compareTo(HOST_TIMEOUT) >= 0) {
      clock.after(HOST_TIMEOUT, link::cut);
    } else {
      clock.after(time, link::resume);
    }
  }

  /** The most memory that any host has had counted. */
  long peakMemory() {
    return hosts.values().stream().mapToLong(host -> host.memory().peak()).max().orElseThrow();
  }

  /** The most bytes that have waited on one stalled link. */
  long mostHeld() {
    return links.values().stream().mapToLong(link -> link.heldBytes).max().orElse(0);
  }

  /** The memory that is still counted on the hosts that are not cut off. */
  long usedMemory() {
    return hosts.values().stream()
        .filter(host -> !cutOff.contains(host))
        .mapToLong(host -> host.memory().used())
        .sum();
  }

  boolean isCutOff(SimProcess process) {
    return cutOff.contains(process.host());
  }

  List<SimProcess> processes() {
    return hosts.values().stream().flatMap(host -> host.processes().stream()).toList();
  }

  void assertNothingIsLeft() {
    hosts.values().forEach(SimHost::assertNothingIsLeft);
  }

  private Node node(int number, Consumer<Message> parent) {
    SimHost host =
        new SimHost(
            clock,
            new Host(Simulation.hostName(number), FOUR_CORES, fabric),
            program,
            files,
            stalls,
            new MemoryBudget(memoryLimit));
    hosts.put(number, host);
    Network network =
        new Network() {
          @Override
          public void open(int child, Listener listener) {
            links.put(child, new SimLink(child, listener));
          }

          @Override
          public void send(Collection<Integer> children, Message message) {
            byte[] bytes = children.isEmpty() ? null : encode(message);
            children.forEach(child -> links.get(child).down.accept(message, bytes));
          }
        };
    Node node =
        new Node(
            host.platform(),
            new NodeConfig(
                tree,
                number,
                new Login(
                    underSlurm ? Map.of("SLURM_JOB_ID", "1") : Map.of(),
                    Map.of(),
                    Limits.NONE,
                    number == Tree.ROOT),
                Optional.empty(),
                Plugins.standard()),
            network,
            parent);
    nodes.put(number, node);
    return node;
  }

  /** In a large cluster, what goes to every host is encoded only once, to find its size. */
  private byte[] encode(Message message) {
    Object body = message instanceof Message.Routed routed ? routed.body() : message;
    Object shared =
        switch (body) {
          case ExchangeMessage.Release release -> release.data().values();
          case ExchangeMessage.Piece piece -> piece.data();
          default -> message;
        };
    return decodes
        ? RecordCodec.encode(Message.class, message)
        : encodings.computeIfAbsent(shared, key -> RecordCodec.encode(Message.class, message));
  }

  /** The link between a Node and its parent. */
  private final class SimLink {
    private final int child;
    private final Network.Listener listener;
    private final Duration latency = Duration.ofNanos(clock.random().nextLong(2_000_000));
    private final Map<List<Object>, Long> uncredited = new HashMap<>();
    private final BiConsumer<Message, byte[]> down;
    private final Node node;
    private List<Runnable> held;
    private long heldBytes;
    private boolean broken;

    SimLink(int child, Network.Listener listener) {
      this.child = child;
      this.listener = listener;
      var up = direction(child, tree.parent(child), listener::received);
      node = node(child, message -> up.accept(message, encode(message)));
      down = direction(tree.parent(child), child, node::receive);
    }

    void resume() {
      List<Runnable> due = held;
      held = null;
      due.forEach(Runnable::run);
    }

    void cut() {
      if (!broken) {
        broken = true;
        cutOff.add(hosts.get(child));
        clock.after(
            Duration.ofMillis(clock.random().nextInt(100)),
            () -> listener.lost("lost host " + Simulation.hostName(child)));
        clock.after(Duration.ofMillis(clock.random().nextInt(100)), this::parentLost);
      }
    }

    /**
     * Does what a real Node's process does: ends its ranks, and closes the links to its children.
     */
    private void parentLost() {
      node.parentLost(() -> {});
      for (int grandchild : tree.children(child)) {
        SimLink next = links.get(grandchild);
        next.broken = true;
        cutOff.add(hosts.get(grandchild));
        clock.shortly(next::parentLost);
      }
    }

    private BiConsumer<Message, byte[]> direction(int from, int to, Consumer<Message> receiver) {
      Consumer<Runnable> wire = clock.ordered(latency, Runnable::run);
      return (message, bytes) -> {
        checkWindow(message);
        traffic.count(child, tree, message, bytes.length);
        Message copy = decodes ? RecordCodec.decode(Message.class, bytes) : message;
        boolean fence =
            message instanceof Message.Routed routed
                && (routed.body() instanceof ExchangeMessage.Arrive
                    || routed.body() instanceof ExchangeMessage.Release);
        int round = fence ? fenceRounds.getOrDefault(from, 0) + 1 : 0;
        traffic.fenceRound(round);
        Runnable arrive =
            () -> {
              if (!broken) {
                fenceRounds.merge(to, round, Math::max);
                receiver.accept(copy);
              }
            };
        if (held == null) {
          wire.accept(arrive);
        } else {
          heldBytes += bytes.length;
          held.add(() -> wire.accept(arrive));
        }
      };
    }

    private void checkWindow(Message message) {
      if (message instanceof Message.Wrote(int job, Output output, boolean _) && !broken) {
        assertThat(
                uncredited.merge(
                    List.of(job, output.stream()), (long) OutputWindow.weight(output), Long::sum))
            .as("output beyond its window")
            .isLessThan(MAX_UNCREDITED);
      } else if (message instanceof Message.Credit credit) {
        uncredited.merge(List.of(credit.job(), credit.stream()), (long) -credit.bytes(), Long::sum);
      }
    }
  }
}
