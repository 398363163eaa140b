package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.Router;
import dev.convene.runtime.core.message.Joiner;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.core.pmi.Acceptor;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.plan.GpuScope;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.placement.Topology;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One host of a pool. It runs its share of each job, and passes messages between its parent and its
 * children.
 *
 * <p>A Node's life:
 *
 * <ol>
 *   <li>It opens a link to each child. When all have sent {@code Ready} or are lost, it sends its
 *       own. {@code Attach} may give it more children later.
 *   <li>{@code Launch} or {@code DescribeJob} opens a {@link SubtreeJob}. That gets the job's
 *       further messages, from the parent and from the children, until {@code Close} removes it.
 *   <li>{@code Routed} and {@code Directed} messages go along the tree to one Node's Exchange.
 *   <li>If a child's link breaks, the Node sends {@code Lost} and fails the jobs that had ranks
 *       under that child. If the parent's link breaks, {@link #parentLost} ends all ranks.
 * </ol>
 *
 * <p>Messages on one link keep their order. A message from the Node to itself goes through the
 * clock's queue, so no handler is entered twice.
 *
 * <p>Caveat: a job's message may arrive after its {@code Close}, and is then dropped. A message of
 * a kind that does not belong here is a bug, and throws.
 */
public final class Node {
  // What the Node's jobs use.
  final Platform platform;
  final NodeConfig config;
  final Consumer<Message> parent;
  final Exchange exchange;
  final int port;
  final Network children;
  final SlotNumbers slots = new SlotNumbers();
  final OomKills oomKills;
  private Topology topology;
  private final Map<Integer, SubtreeJob> jobs = new LinkedHashMap<>();
  private final Map<Integer, Host> readyHosts = new HashMap<>();
  private final Map<Integer, String> readyAddresses = new HashMap<>();
  private final Set<Integer> liveChildren = new LinkedHashSet<>();
  private final Sockets.Listener clients;
  private final Map<Integer, String> lostChildren = new HashMap<>();
  private @Nullable SlurmSignals slurmSignals;
  private @Nullable Runnable retired;
  private int unready;
  private long opened;
  private boolean exitHeard;

  /**
   * Starts the Nodes under this one, and tells the parent when all are up. The root's parent is the
   * Head.
   */
  public Node(Platform platform, NodeConfig config, Network network, Consumer<Message> parent) {
    this.platform = platform;
    this.config = config;
    this.parent = parent;
    children = network;
    oomKills = new OomKills(platform.storage());
    topology = platform.host().topology();
    Router router = new Router(config.tree(), config.number(), this::send, network, parent);
    exchange = new Exchange(platform, router);
    clients =
        platform
            .sockets()
            .listen(new Acceptor(exchange, this::noticeToAllJobs)::accept, this::noticeToAllJobs);
    port = clients.port();
    unready = 1;
    for (int child : config.tree().children(config.number())) {
      liveChildren.add(child);
      network.open(child, new Child(child, true));
      unready++;
    }
    if (config.address().isPresent()) {
      readyAddresses.put(config.number(), config.address().get());
    }
    readyHosts.put(config.number(), platform.host());
    countReady();
  }

  /** Takes a message from the parent. */
  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  public void receive(Message message) {
    if (message instanceof Message.Routed routed) {
      route(routed);
    } else if (message instanceof Message.Launch launch) {
      open(launch);
    } else if (message instanceof Message.Directed directed) {
      deliver(directed);
    } else if (message instanceof Message.Down down) {
      SubtreeJob job =
          down instanceof Message.Close ? jobs.remove(down.job()) : jobs.get(down.job());
      // A late message for a job that has ended is dropped.
      if (job != null) {
        job.receive(down);
        leaveIfRetired();
      }
    } else if (message instanceof Message.RelayedSignal relayed) {
      slurmSignals().relayed(relayed.signal());
    } else if (message instanceof Message.FindHardware) {
      toChildren(message);
      findHardware();
    } else if (message instanceof Message.Attach attach) {
      attach(attach);
    } else if (message instanceof Message.StartHost start) {
      children.start(start, parent);
    } else if (message instanceof Message.ExitWith) {
      toChildren(message);
      if (!exitHeard) {
        exitHeard = true;
        parent.accept(new Message.ExitHeard(config.number()));
      }
    } else {
      throw message.unexpected();
    }
  }

  /**
   * Ends all ranks because the link to the parent is gone. Runs {@code then} when no process is
   * left.
   */
  public void parentLost(Runnable then) {
    Countdown left = new Countdown(jobs.size(), then);
    jobs.values().forEach(job -> job.parentLost(left::tick));
  }

  /** Frees all that the Node holds, after {@link #parentLost}, in a process that goes on. */
  public void close() {
    jobs.forEach((number, job) -> job.receive(new Message.Close(number)));
    jobs.clear();
    clients.close();
    if (slurmSignals != null) {
      slurmSignals.close();
    }
  }

  /**
   * Prepares to leave the pool: fails this Node's jobs, and runs {@code then} when the Head has
   * closed them all.
   */
  public void retire(String reason, Runnable then) {
    retired = then;
    jobs.values().forEach(job -> job.fail(new Failure.HostLost(reason)));
    leaveIfRetired();
  }

  /** It is made on first use, so that a launch without Slurm does not load its classes. */
  public SlurmSignals slurmSignals() {
    if (slurmSignals == null) {
      slurmSignals = new SlurmSignals(this);
    }
    return slurmSignals;
  }

  Topology topology() {
    return topology;
  }

  private void attach(Message.Attach attach) {
    // A new child is not sent this message: it starts with the tree that results from it.
    toChildren(attach);
    for (Joiner joiner : attach.joiners()) {
      int number = config.tree().add(joiner.parent());
      assert number == joiner.node() : "Node " + config.number() + " has missed an epoch";
    }
    for (Joiner joiner : attach.joiners()) {
      if (joiner.parent() == config.number()) {
        liveChildren.add(joiner.node());
        children.attach(joiner, config.tree().parents(), new Child(joiner.node(), false));
      }
    }
  }

  private void findHardware() {
    Consumer<Hardware> found =
        hardware -> {
          topology = topology.with(hardware);
          parent.accept(
              new Message.HardwareFound(config.number(), hardware, GpuScope.of(config.login())));
        };
    platform
        .workers()
        .run(
            () -> platform.storage().hardware(config.login().variables()),
            found,
            cause ->
                found.accept(
                    Hardware.UNKNOWN.withGpus(List.of(), List.of(), cause.failure().message())));
  }

  List<LocalJob> localJobs() {
    return jobs.values().stream().flatMap(job -> job.local().stream()).toList();
  }

  private void open(Message.Launch launch) {
    SubtreeJob job = new SubtreeJob(launch, this);
    jobs.put(launch.job(), job);
    opened++;
    if (slurmSignals != null) {
      job.local().ifPresent(slurmSignals::opened);
    }
    // The Head may have placed the job before it heard that these children were lost.
    lostChildren.forEach(job::lost);
  }

  private void deliver(Message.Directed message) {
    int next = config.tree().toward(config.number(), message.node());
    if (message instanceof Message.DescribeJob(int _, Message.Launch launch)) {
      if (!jobs.containsKey(launch.job())) {
        open(launch);
      }
      requireNonNull(jobs.get(launch.job())).describedTo(next);
    }
    if (next != config.number()) {
      toChild(next, message);
    } else if (message instanceof Message.ReplyFromHead reply) {
      exchange.receive(reply);
    } else if (message instanceof Message.FindHardwareOn) {
      findHardware();
    } else if (!(message instanceof Message.DescribeJob)) {
      throw message.unexpected();
    }
  }

  private void leaveIfRetired() {
    if (retired != null && jobs.isEmpty()) {
      retired.run();
    }
  }

  private void countReady() {
    if (--unready == 0) {
      parent.accept(new Message.Ready(Map.copyOf(readyHosts), Map.copyOf(readyAddresses)));
      readyHosts.clear();
      readyAddresses.clear();
    }
  }

  /**
   * Sends a message from the Exchange. One for this same Node is queued, so that no handler is
   * entered twice.
   */
  private void send(Message.Routed routed) {
    if (routed.to() == config.number()) {
      platform.clock().soon(() -> route(routed));
    } else {
      route(routed);
    }
  }

  private void route(Message.Routed routed) {
    int next =
        routed.to() == Message.Routed.CHILDREN
            ? config.number()
            : config.tree().toward(config.number(), routed.to());
    if (next == config.number()) {
      exchange.receive(routed.from(), routed.body());
    } else if (next < config.number()) {
      parent.accept(routed);
    } else {
      toChild(next, routed);
    }
  }

  /** Sends a message to a child. It is dropped if the child is lost. */
  void toChild(int child, Message message) {
    children.send(List.of(child), message);
  }

  void toChildren(Message message) {
    children.send(liveChildren, message);
  }

  /**
   * Reports a connection that was refused. If this Node has had several jobs, the peer is most
   * often a rank that was just killed, so the notice is only a detail.
   */
  private void noticeToAllJobs(String text) {
    jobs.values().forEach(job -> job.notice(text, opened == 1));
  }

  private final class Child implements Network.Listener {
    private final int number;

    /** Whether this Node's own {@code Ready} waits for the child's. */
    private boolean awaited;

    Child(int number, boolean awaited) {
      this.number = number;
      this.awaited = awaited;
    }

    @Override
    public void received(Message message) {
      switch (message) {
        case Message.Routed routed -> route(routed);
        case Message.Ready ready when awaited -> {
          readyHosts.putAll(ready.hosts());
          readyAddresses.putAll(ready.addresses());
          stopWaiting();
        }
        // The child could not be set up.
        case Message.Lost lost when lost.node() == number -> children.drop(number, lost.reason());
        case Message.Lost _,
            Message.Ready _,
            Message.FormerRanksEnded _,
            Message.ExitHeard _,
            Message.PoolNotice _,
            Message.RequestToHead _,
            Message.HardwareFound _ ->
            parent.accept(message);
        case Message.EndedBySlurm ended -> slurmSignals().report(ended);
        case Message.Report report when jobs.containsKey(report.job()) ->
            jobs.get(report.job()).receive(number, report);
        // A late report for a job that has ended is dropped.
        case Message.Report _ -> {}
        case Message.Down _,
            Message.Directed _,
            Message.RelayedSignal _,
            Message.FindHardware _,
            Message.Attach _,
            Message.ExitWith _,
            Message.StartHost _,
            Message.HostListens _,
            Message.HostNotStarted _ ->
            throw message.unexpected();
      }
    }

    @Override
    public void lost(String reason) {
      liveChildren.remove(number);
      parent.accept(new Message.Lost(number, reason));
      List.copyOf(jobs.values()).forEach(job -> job.lost(number, reason));
      lostChildren.put(number, reason);
      stopWaiting();
    }

    private void stopWaiting() {
      if (awaited) {
        awaited = false;
        countReady();
      }
    }
  }
}
