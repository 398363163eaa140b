package dev.convene.runtime.launch.starter;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Joiner;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.Link;
import dev.convene.runtime.launch.link.LinkConnector;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.link.Outgoing;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The children of a Node on other hosts: it starts them, links to them and ends them.
 *
 * <p>A child comes up in these steps:
 *
 * <ol>
 *   <li>{@link NodeStartup} runs the {@link Starter}'s command, which runs {@code convene
 *       --serve-node} on the child's host.
 *   <li>The parent writes the secret and the other {@code ListenSettings} to the command's stdin,
 *       or to a {@link StartFile}.
 *   <li>The child listens, and prints its {@link NodeAddress}. The parent checks the version.
 *   <li>{@link LinkConnector} connects, and sends the {@link NodeSetup} as the first encrypted
 *       frame.
 *   <li>The child starts its own children in the same way, and then reports that its subtree is
 *       ready.
 * </ol>
 *
 * <p>Under srun, the root does steps 1 to 3 for all hosts at once. Each setup then carries the
 * addresses of the Nodes below, and their parents begin at step 4. The same holds for the starters
 * of other schedulers, but there the root runs one command for each host.
 *
 * <p>A child that joins a running tree takes the same steps, or begins at step 4 if it listens
 * already. It then has the host time-out, and not the start time-out, to take the link.
 *
 * <p>Invariants: messages that are sent before the link is up wait, in order. A listener is told at
 * most once that its child is lost, and receives nothing from the child after that. One time-out
 * covers steps 1 to 4, with their retries.
 *
 * <p>Caveats: all of this runs on the Node's event loop, and the links' threads only queue work
 * there. {@link #pause} alone blocks the loop, for at most one heartbeat interval.
 */
public final class ChildNodes implements Network {
  /** How long a command may take to end after its Node was told to. Then it gets SIGKILL. */
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(3);

  /** How long it may take after that. A command in state D is left behind. */
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(2);

  /** A Node that takes no link may be dying. Its command has this long to end and say why. */
  private static final Duration LAST_WORDS_WAIT = Duration.ofSeconds(2);

  /** A Node that Slurm has killed is not a lost host. srun has this long to say so. */
  private static final Duration CANCELLATION_WAIT = Duration.ofMillis(500);

  private final StarterContext context;
  private final MemoryBudget.Account memory;
  private final Clock clock;
  private final Map<Integer, Child> children = new LinkedHashMap<>();
  private final List<NodeStartup> startups = new ArrayList<>();

  /** The children that the pool started with, for whom one srun may work. */
  private final List<Child> firstChildren = new ArrayList<>();

  private @Nullable Runnable closed;

  public ChildNodes(StarterContext context) {
    this.context = context;
    clock = context.platform().clock();
    memory = context.platform().memory().account();
  }

  @Override
  public void open(int number, Listener listener) {
    if (children.isEmpty() && context.isRoot()) {
      Link.warmUp(context.threads());
    }
    Starter starter = Starter.of(context.access(), context.environment());
    NodeSetup own = context.setup();
    Access access = context.access();
    // Only a rendezvous gives addresses with no scheduler. Its Head must soon hear of a dead host.
    boolean checkedIn = access.engine() == Access.Engine.SSH && own.addresses().containsKey(number);
    Duration limit = checkedIn ? access.hostTimeout() : access.startTimeout();
    Child child = new Child(own.forChild(number, Map.of()), limit, listener);
    firstChildren.add(child);
    children.put(number, child);
    if (context.setup().addresses().containsKey(number)) {
      child.connect(context.setup().addresses());
    } else if (!starter.startsAll()) {
      child.startup = start(starter, hosts(IntStream.of(number)), List.of(child));
      if (starter.runsOnRootOnly()) {
        startBelow(starter, number, child);
      }
    } else {
      child.startup =
          startups.isEmpty()
              ? start(starter, hosts(IntStream.range(1, own.hosts().size())), firstChildren)
              : startups.getFirst();
    }
  }

  @Override
  public void attach(Joiner joiner, List<Integer> parents, Listener listener) {
    startups.removeIf(NodeStartup::isOver);
    Access access = context.access();
    Optional<NodeAddress> address = joiner.address().flatMap(NodeAddress::in);
    Duration limit = address.isPresent() ? access.hostTimeout() : access.startTimeout();
    Child child = new Child(context.setup().forJoiner(joiner, parents), limit, listener);
    children.put(joiner.node(), child);
    if (address.isPresent()) {
      child.connect(Map.of(joiner.node(), address.get()));
    } else {
      Starter starter = Starter.of(access, context.environment());
      child.startup = start(starter, Map.of(joiner.node(), joiner.host()), List.of(child));
    }
  }

  @Override
  public void start(Message.StartHost request, Consumer<Message> head) {
    startups.add(new HostStart(context, request, head, this::commandEnded).startup);
  }

  @Override
  public void drop(int number, String reason) {
    requireNonNull(children.get(number)).fail(reason);
  }

  @Override
  public void send(Collection<Integer> numbers, Message message) {
    Outgoing outgoing = new Outgoing(message, numbers.size(), memory);
    for (int number : numbers) {
      Child child = children.get(number);
      if (child == null) {
        outgoing.done();
      } else {
        child.send(outgoing);
      }
    }
  }

  /** Tells the children that this process is about to be stopped, and waits until that is sent. */
  public void pause() {
    links().map(Link::pause).toList().forEach(CompletableFuture::join);
  }

  public void resume() {
    links().forEach(Link::resume);
  }

  /** Ends the children, and runs {@code then} when their commands have ended too. */
  public void close(Runnable then) {
    closed = then;
    startups.forEach(NodeStartup::close);
    List.copyOf(children.values()).forEach(Child::dismiss);
    if (!startups.isEmpty() || !children.isEmpty()) {
      clock.after(EXIT_TIMEOUT, () -> startups.forEach(startup -> startup.signal(Signal.KILL)));
      clock.after(EXIT_TIMEOUT.plus(KILL_TIMEOUT), this::closed);
    }
    closeIfDone();
  }

  /**
   * Leaves the children to find another parent, and runs {@code then} when their commands have
   * ended. A child's process does not need its command once it has been linked.
   */
  public void abandon(Runnable then) {
    disconnect();
    startups.forEach(startup -> startup.signal(Signal.KILL));
    close(then);
  }

  /** Closes the links, which makes each child end its ranks. It needs no running loop. */
  public void disconnect() {
    List.copyOf(children.values()).forEach(Child::close);
  }

  private Stream<Link> links() {
    return children.values().stream().map(child -> child.link).filter(Objects::nonNull);
  }

  private void commandEnded() {
    List.copyOf(children.values()).forEach(Child::failIfEnded);
    closeIfDone();
  }

  private void closeIfDone() {
    if (closed == null) {
      return;
    }
    for (NodeStartup startup : startups) {
      if (startup.isRunning()) {
        return;
      }
    }
    if (children.isEmpty()) {
      closed();
    }
  }

  private void closed() {
    disconnect();
    Runnable then = closed;
    if (then != null) {
      closed = null;
      then.run();
    }
  }

  private Map<Integer, HostEntry> hosts(IntStream nodes) {
    Map<Integer, HostEntry> hosts = new LinkedHashMap<>();
    nodes.forEach(node -> hosts.put(node, context.setup().host(node)));
    return hosts;
  }

  private NodeStartup start(
      Starter starter, Map<Integer, HostEntry> nodes, Collection<Child> waiting) {
    startups.add(new NodeStartup(context, starter, nodes, waiting, this::commandEnded));
    return startups.getLast();
  }

  private void startBelow(Starter starter, int parent, Child top) {
    for (int node : context.setup().tree().children(parent)) {
      top.startupsBelow.add(start(starter, hosts(IntStream.of(node)), List.of(top)));
      startBelow(starter, node, top);
    }
  }

  private final class Child implements NodeStartup.Waiter {
    private final int number;
    private final String name;
    private final NodeSetup setup;
    private final Listener listener;
    private final List<Outgoing> unsent = new ArrayList<>();

    /** The commands of the Nodes below this child, where the root runs one for each. */
    private final List<NodeStartup> startupsBelow = new ArrayList<>();

    /** The addresses of the child and of the Nodes below it, as far as they are known. */
    private final Map<Integer, NodeAddress> subtree = new HashMap<>();

    private Clock.Timer deadline;
    private @Nullable NodeStartup startup;
    private @Nullable LinkConnector connector;
    private @Nullable Link link;
    private boolean linkFailed;
    private boolean dismissed;
    private boolean gone;

    Child(NodeSetup setup, Duration limit, Listener listener) {
      this.setup = setup;
      this.listener = listener;
      number = setup.node();
      name = setup.host(number).name();
      deadline = clock.after(limit, this::failToStart);
    }

    void send(Outgoing message) {
      if (gone) {
        message.done();
      } else if (link == null) {
        unsent.add(message);
      } else {
        link.send(message);
      }
    }

    @Override
    public void connect(Map<Integer, NodeAddress> addresses) {
      Tree tree = setup.tree();
      addresses.forEach(
          (node, address) -> {
            if (tree.covers(number, node)) {
              subtree.put(node, address);
            }
          });
      if (gone || subtree.size() <= startupsBelow.size()) {
        return;
      }
      Map<Integer, NodeAddress> below = new HashMap<>(subtree);
      connector =
          new LinkConnector(
              requireNonNull(below.remove(number)),
              context.secret(),
              setup.forChild(number, below),
              context.threads());
      Threads.unawaited(
          connector.link().whenComplete((opened, failure) -> clock.soon(() -> linked(opened))));
    }

    @Override
    public void notice(String text) {
      listener.received(new Message.PoolNotice(text));
    }

    @Override
    public void extendDeadline() {
      if (!gone) {
        deadline.cancel();
        deadline = clock.after(context.access().startTimeout(), this::failToStart);
      }
    }

    @Override
    public void fail(String reason) {
      if (dismissed) {
        close();
        closeIfDone();
      } else if (!gone) {
        close();
        // ssh to a host that is cut off would never end by itself.
        if (startup != null) {
          startup.nodeLost(number);
        }
        startupsBelow.forEach(NodeStartup::close);
        listener.lost(reason);
      }
    }

    /**
     * Ends the child. Where it would take a closed link for the loss of its parent, it is told, and
     * closes the link itself when nothing of it is left.
     */
    void dismiss() {
      if (setup.reattaches() && connector != null && !linkFailed) {
        dismissed = true;
        send(new Outgoing(new Message.Leave(number, Message.Leave.Scope.SUBTREE), 1, memory));
      } else {
        close();
      }
    }

    void close() {
      gone = true;
      children.remove(number);
      deadline.cancel();
      unsent.forEach(Outgoing::done);
      unsent.clear();
      if (link != null) {
        link.close();
      } else if (connector != null) {
        connector.cancel();
      }
    }

    private void linked(@Nullable Link opened) {
      link = opened;
      if (gone) {
        close();
      } else if (opened == null) {
        linkFailed = true;
        deadline.cancel();
        deadline =
            clock.after(startup == null ? Duration.ZERO : LAST_WORDS_WAIT, this::failToStart);
        failIfEnded();
      } else {
        deadline.cancel();
        unsent.forEach(opened::send);
        unsent.clear();
        opened.start(context.threads(), clock::soon, this::received, this::lost);
      }
    }

    void failIfEnded() {
      if (linkFailed && startup != null && !startup.isRunning()) {
        fail(
            "Convene ended on host "
                + name
                + " before a link to it was made"
                + startup.quotedStderr());
      }
    }

    private void received(Message message) {
      if (!gone && !dismissed) {
        listener.received(message);
      }
    }

    private void lost(String reason) {
      if (dismissed) {
        fail(reason);
      } else if (context.access().engine() == Access.Engine.SLURM) {
        deadline = clock.after(CANCELLATION_WAIT, () -> failAsLost(reason));
      } else {
        failAsLost(reason);
      }
    }

    private void failAsLost(String reason) {
      if (startup != null && startup.isCancelled()) {
        // The Node would have reported any other signal.
        listener.received(new Message.EndedBySlurm(Signal.KILL));
      }
      fail("lost host " + name + ": " + reason + (startup == null ? "" : startup.quotedStderr()));
    }

    private NodeStartup lateStartup() {
      NodeStartup own = requireNonNull(startup);
      return own.isWaiting()
          ? own
          : startupsBelow.stream().filter(NodeStartup::isWaiting).findFirst().orElse(own);
    }

    private void failToStart() {
      fail(
          connector == null
              ? lateStartup().timeoutReason()
              : "Convene started on host "
                  + name
                  + ", but no link to it could be made from "
                  + context.host()
                  + ": "
                  + connector.progress()
                  + "; check the firewall, or see --iface and --ports"
                  + (startup == null ? "" : startup.quotedStderr()));
    }
  }
}
