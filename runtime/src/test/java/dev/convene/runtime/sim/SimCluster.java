package dev.convene.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.head.Membership;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.core.head.Tolerance;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.Joiner;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Access;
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
  int fanOut = 1;
  Access.Engine engine = Access.Engine.SSH;
  boolean lasting;
  boolean hostsReturn;
  List<String> spares = List.of();
  boolean checkedIn;
  final List<String> poolNotices = new ArrayList<>();

  /** The names of the hosts on which the starter fails. */
  final Set<String> unreachable = new HashSet<>();

  /** The most links that any Node has had to children at one time. */
  int mostLinks;

  boolean fabric;
  boolean shared;
  boolean underSlurm;
  final Map<Integer, Node> nodes = new HashMap<>();
  boolean decodes = true;

  private final SimClock clock;
  private final Map<Integer, SimHost> hosts = new TreeMap<>();
  private final List<SimLink> links = new ArrayList<>();
  private final Map<Integer, Integer> fenceRounds = new HashMap<>();
  private final IdentityHashMap<Object, byte[]> encodings = new IdentityHashMap<>();
  private final Set<SimHost> cutOff = new HashSet<>();

  /** The hosts of the Nodes that the Head cannot wait for. */
  private final Set<SimHost> lost = new HashSet<>();

  /** The latest process of each host, by the host's name. */
  private final Map<String, NodeProcess> processes = new HashMap<>();

  private SimProcess.Program program;
  private Head head;
  private Node root;

  SimCluster(SimClock clock) {
    this.clock = clock;
  }

  Head start(SimProcess.Program ranks) {
    program = ranks;
    Map<Integer, HostEntry> entries = new LinkedHashMap<>();
    IntStream.range(0, tree.epoch())
        .forEach(node -> entries.put(node, HostEntry.of(Simulation.hostName(node))));
    Map<Integer, String> addresses = new HashMap<>();
    for (int node = 1; checkedIn && node < tree.epoch(); node++) {
      addresses.put(node, listen(Simulation.hostName(node)));
    }
    root =
        new SimNode(new NodeProcess(Simulation.hostName(0)), Tree.ROOT, tree.parents(), null).node;
    head =
        new Head(
            clock,
            new Head.Config(
                new Membership.Linking(tree, access(), tolerance(), addresses),
                entries,
                shared,
                poolNotices::add,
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

  /** Cuts a host off for good, if it runs. */
  void cut(String host) {
    NodeProcess process = processes.get(host);
    if (process != null && !process.exiting) {
      process.exiting = true;
      process.incarnations.forEach(node -> lost.add(node.host));
      if (process.current() != null) {
        process.current().up.cut();
      }
    }
  }

  /** Starts a host's process, as someone other than the pool would. Returns its address. */
  String listen(String host) {
    return new NodeProcess(host).name;
  }

  /** Whether the Head can know when this rank ends. */
  boolean isReachable(SimProcess process) {
    return !lost.contains(process.host());
  }

  private Tolerance tolerance() {
    if (hostsReturn) {
      return Tolerance.LOSSES_AND_RETURNS.withSpares(spares);
    } else if (!spares.isEmpty()) {
      return Tolerance.LOSSES.withSpares(spares);
    }
    return lasting ? Tolerance.LOSSES_AND_FAILED_STARTS : Tolerance.of(shared);
  }

  private Access access() {
    Access usual = Access.DEFAULT;
    return new Access(
        engine,
        usual.agent(),
        usual.convene(),
        usual.iface(),
        usual.ports(),
        fanOut,
        usual.startTimeout(),
        HOST_TIMEOUT,
        usual.plugins());
  }

  /** Holds all messages on a Node's link to its parent. */
  void stall(int node, Duration time) {
    SimLink link = processes.get(Simulation.hostName(node)).current().up;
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
    return links.stream().mapToLong(link -> link.heldBytes).max().orElse(0);
  }

  /** The memory that is still counted on the hosts that are not lost. */
  long usedMemory() {
    return hosts.values().stream()
        .filter(host -> !lost.contains(host))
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

  /** Does what {@code NodeProcess} does: it is one Node after another, until it exits. */
  private final class NodeProcess {
    private final String name;
    private final List<SimNode> incarnations = new ArrayList<>();
    private Clock.Timer orphanEnd = Clock.Timer.NONE;
    private int ending;
    private boolean exiting;

    NodeProcess(String name) {
      this.name = name;
      processes.put(name, this);
    }

    SimNode current() {
      return incarnations.isEmpty() ? null : incarnations.getLast();
    }

    /** A parent that is cut off may still attach a host which the Head has given to another. */
    boolean hasLaterParent(SimLink link) {
      return current() != null && link.number <= current().number;
    }

    void attach(SimLink link, List<Integer> parents) {
      orphanEnd.cancel();
      SimNode former = current();
      link.child = new SimNode(this, link.number, parents, link);
      if (former != null) {
        former.up.closeByChild();
        ending++;
        former.end();
        nodeEnded();
      }
    }

    void parentLost(SimNode node) {
      if (node.equals(current()) && !node.ended) {
        exiting |= !tolerance().losses() || node.up.parent == Tree.ROOT;
        if (exiting) {
          incarnations.forEach(each -> lost.add(each.host));
        } else {
          orphanEnd = clock.after(HOST_TIMEOUT.multipliedBy(2), () -> exiting = true);
        }
        node.end();
      }
    }

    void nodeEnded() {
      if (--ending == 0 && exiting) {
        current().up.closeByChild();
      } else if (ending == 0 && !current().ended) {
        current().up.send(new Message.FormerRanksEnded(current().up.number));
      }
    }

    /** A rank starts only when those of the former Nodes have ended. */
    int run(SimProcess rank) {
      for (SimNode former : incarnations) {
        if (former.host.equals(rank.host())) {
          break;
        }
        assertThat(former.host.processes())
            .as("ranks of a former Node")
            .allMatch(SimProcess::isCleanedUp);
      }
      return program.run(rank);
    }
  }

  /** A real Node, and its links. Each has a simulated host of its own. */
  private final class SimNode implements Network {
    private final NodeProcess process;
    private final int number;
    private final List<Integer> firstTree;
    private final SimLink up;
    private final SimHost host;
    private final Map<Integer, SimLink> children = new TreeMap<>();
    private final Node node;
    private boolean ended;

    SimNode(NodeProcess process, int number, List<Integer> parents, SimLink up) {
      this.process = process;
      this.number = number;
      this.up = up;
      firstTree = parents;
      host =
          new SimHost(
              clock,
              new Host(process.name, FOUR_CORES, fabric),
              process::run,
              files,
              stalls,
              new MemoryBudget(memoryLimit));
      hosts.put(number, host);
      process.incarnations.add(this);
      Map<String, String> variables = underSlurm ? Map.of("SLURM_JOB_ID", "1") : Map.of();
      NodeConfig config =
          new NodeConfig(
              new Tree(parents),
              number,
              new Login(variables, Map.of(), Limits.NONE, number == Tree.ROOT),
              Optional.empty(),
              Plugins.standard(),
              up == null || up.parent == Tree.ROOT ? Optional.empty() : Optional.of(process.name));
      node =
          new Node(host.platform(), config, this, up == null ? SimCluster.this::toHead : up::send);
      nodes.put(number, node);
    }

    @Override
    public void open(int child, Listener listener) {
      SimLink link = new SimLink(this, child, Simulation.hostName(child), listener);
      if (unreachable.contains(link.host)) {
        link.fail("cannot start host " + link.host);
      } else {
        new NodeProcess(link.host).attach(link, firstTree);
      }
    }

    @Override
    public void attach(Joiner joiner, List<Integer> parents, Listener listener) {
      SimLink link = new SimLink(this, joiner.node(), joiner.host().name(), listener);
      assertThat(joiner.address().isPresent() || engine == Access.Engine.SSH)
          .as("the starter may run on any host")
          .isTrue();
      assertThat(joiner.address().isPresent() || !checkedIn).as("no login is needed").isTrue();
      link.held = new ArrayList<>();
      Runnable connect =
          () -> {
            NodeProcess known = processes.get(link.host);
            if (link.broken) {
              return;
            }
            if (joiner.address().isEmpty() ? unreachable.contains(link.host) : known.exiting) {
              link.fail("cannot start host " + link.host);
            } else if (joiner.address().isPresent() && known.hasLaterParent(link)) {
              link.closeByChild();
            } else {
              (joiner.address().isEmpty() ? new NodeProcess(link.host) : known)
                  .attach(link, parents);
              link.resume();
            }
          };
      clock.after(Duration.ofMillis(clock.random().nextInt(300)), connect);
    }

    @Override
    public void start(Message.StartHost request, Consumer<Message> head) {
      String name = request.host().name();
      clock.after(
          Duration.ofMillis(clock.random().nextInt(300)),
          () ->
              head.accept(
                  unreachable.contains(name)
                      ? new Message.HostNotStarted(request.id(), "cannot start host " + name)
                      : new Message.HostListens(request.id(), listen(name))));
    }

    @Override
    public void drop(int child, String reason) {
      children.get(child).fail(reason);
    }

    @Override
    public void send(Collection<Integer> numbers, Message message) {
      byte[] bytes = numbers.isEmpty() ? null : encode(message);
      numbers.stream()
          .filter(children::containsKey)
          .forEach(child -> children.get(child).down.accept(message, bytes));
    }

    void receive(Message message) {
      if (ended) {
        return;
      }
      if (!(message instanceof Message.Leave leave && leave.node() == number)) {
        node.receive(message);
      } else if (leave.scope() == Message.Leave.Scope.LINKS) {
        up.closeByChild();
        process.parentLost(this);
      } else {
        process.exiting = true;
        end();
      }
    }

    /** Ends the ranks, and closes the links to the children. */
    void end() {
      if (!ended) {
        ended = true;
        process.ending++;
        Runnable done =
            () -> {
              node.close();
              process.nodeEnded();
            };
        node.parentLost(() -> clock.soon(done));
        children.values().forEach(SimLink::closeByParent);
        children.clear();
      }
    }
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
    private final SimNode owner;
    private final int parent;
    private final int number;
    private final String host;
    private final Network.Listener listener;
    private final Duration latency = Duration.ofNanos(clock.random().nextLong(2_000_000));
    private final Map<List<Object>, Long> uncredited = new HashMap<>();
    private final BiConsumer<Message, byte[]> down;
    private final BiConsumer<Message, byte[]> up;
    private SimNode child;
    private List<Runnable> held;
    private long heldBytes;
    private boolean broken;

    SimLink(SimNode owner, int number, String host, Network.Listener listener) {
      this.owner = owner;
      this.number = number;
      this.host = host;
      this.listener = listener;
      parent = owner.number;
      up = direction(number, parent, listener::received);
      down = direction(parent, number, message -> child.receive(message));
      links.add(this);
      owner.children.put(number, this);
      mostLinks = Math.max(mostLinks, owner.children.size());
      assertThat(mostLinks).as("links to children").isLessThanOrEqualTo(fanOut);
    }

    void send(Message message) {
      up.accept(message, encode(message));
    }

    void resume() {
      List<Runnable> due = held;
      held = null;
      due.forEach(Runnable::run);
    }

    /** Each end notices in its own time. */
    void cut() {
      closeByChild();
      clock.after(
          Duration.ofMillis(clock.random().nextInt(100)), () -> child.process.parentLost(child));
    }

    void closeByChild() {
      fail("lost host " + host);
    }

    void closeByParent() {
      breakOff();
      if (child != null) {
        clock.shortly(() -> child.process.parentLost(child));
      }
    }

    void fail(String reason) {
      if (!broken) {
        breakOff();
        Runnable notice =
            () -> {
              if (owner.children.remove(number) != null) {
                listener.lost(reason);
              }
            };
        clock.after(Duration.ofMillis(clock.random().nextInt(100)), notice);
      }
    }

    private void breakOff() {
      broken = true;
      if (child != null) {
        cutOff.add(child.host);
      }
    }

    private BiConsumer<Message, byte[]> direction(int from, int to, Consumer<Message> receiver) {
      Consumer<Runnable> wire = clock.ordered(latency, Runnable::run);
      return (message, bytes) -> {
        checkWindow(message);
        traffic.count(parent, message, bytes.length);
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
