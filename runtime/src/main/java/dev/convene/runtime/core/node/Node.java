package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.Router;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.pmi.Acceptor;
import dev.convene.runtime.job.Failure;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One host of a pool. It runs its share of each job, and stands between its parent and its
 * children.
 */
public final class Node {
  private final Platform platform;
  private final NodeConfig config;
  private final Consumer<Message> parent;
  private final Exchange exchange;
  private final int port;
  private final Map<Integer, Consumer<Message>> children = new HashMap<>();
  private final Map<Integer, SubtreeJob> jobs = new LinkedHashMap<>();
  private final Map<Integer, Host> readyHosts = new HashMap<>();
  private final Map<Integer, String> lostChildren = new HashMap<>();
  private @Nullable Runnable retired;
  private int unready;
  private long opened;

  /**
   * Starts the Nodes under it, and tells its parent when all are up. The root's parent is the Head.
   */
  public Node(Platform platform, NodeConfig config, Network network, Consumer<Message> parent) {
    this.platform = platform;
    this.config = config;
    this.parent = parent;
    exchange =
        new Exchange(
            platform.clock(),
            platform.random(),
            new Router(config.tree(), config.number(), this::post, parent));
    port =
        platform
            .sockets()
            .listen(new Acceptor(exchange, this::noticeToAllJobs)::accept, this::noticeToAllJobs)
            .port();
    for (int child : config.tree().children(config.number())) {
      children.put(child, network.open(child, new Child(child)));
    }
    unready = children.size() + 1;
    ready(Map.of(config.number(), platform.host()));
  }

  /** Takes a message from the parent. */
  public void receive(Message message) {
    if (message instanceof Message.Routed routed) {
      route(routed);
    } else if (message instanceof Message.Launch launch) {
      open(launch);
    } else if (message instanceof Message.Directed directed) {
      deliver(directed);
    } else if (message instanceof Message.Down down && jobs.containsKey(down.job())) {
      (down instanceof Message.Close ? jobs.remove(down.job()) : jobs.get(down.job()))
          .receive(down);
      leaveIfRetired();
    }
  }

  /** Ends all ranks, since the Head is gone, and runs {@code then} when nothing of them is left. */
  public void parentLost(Runnable then) {
    Countdown left = new Countdown(jobs.size(), then);
    jobs.values().forEach(job -> job.parentLost(left::tick));
  }

  /**
   * Fails the jobs that it takes part in, and runs {@code then} when they have ended in good order.
   */
  public void retire(String reason, Runnable then) {
    retired = then;
    jobs.values().forEach(job -> job.fail(new Failure.HostLost(reason)));
    leaveIfRetired();
  }

  private void open(Message.Launch launch) {
    SubtreeJob job =
        new SubtreeJob(
            launch, new NodeContext(platform, config, exchange, port, parent, this::toChild));
    jobs.put(launch.job(), job);
    opened++;
    // The Head may have placed it before it heard of them.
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
    } else if (message instanceof Message.ReplyFromHead answer) {
      exchange.receive(answer);
    }
  }

  private void leaveIfRetired() {
    if (retired != null && jobs.isEmpty()) {
      retired.run();
    }
  }

  private void ready(Map<Integer, Host> hosts) {
    readyHosts.putAll(hosts);
    if (--unready == 0) {
      parent.accept(new Message.Ready(Map.copyOf(readyHosts)));
      readyHosts.clear();
    }
  }

  /**
   * A note to this very Node waits its turn like any other, so that no handler is entered twice.
   */
  private void post(Message.Routed routed) {
    if (routed.to() == config.number()) {
      platform.clock().soon(() -> route(routed));
    } else {
      route(routed);
    }
  }

  private void route(Message.Routed routed) {
    int next = config.tree().toward(config.number(), routed.to());
    if (next == config.number()) {
      exchange.receive(routed.from(), routed.body());
    } else if (next < config.number()) {
      parent.accept(routed);
    } else {
      toChild(next, routed);
    }
  }

  private void toChild(int child, Message message) {
    Consumer<Message> link = children.get(child);
    if (link != null) {
      link.accept(message);
    }
  }

  /**
   * Tells of a stranger. Where there have been several jobs, it is most often a rank that one of
   * them has just killed.
   */
  private void noticeToAllJobs(String text) {
    jobs.values().forEach(job -> job.notice(text, opened == 1));
  }

  private final class Child implements Network.Listener {
    private final int number;

    Child(int number) {
      this.number = number;
    }

    @Override
    public void received(Message message) {
      switch (message) {
        case Message.Routed routed -> route(routed);
        case Message.Ready ready -> ready(ready.hosts());
        case Message.Lost _, Message.PoolNotice _, Message.RequestToHead _ ->
            parent.accept(message);
        case Message.Report report when jobs.containsKey(report.job()) ->
            jobs.get(report.job()).receive(number, report);
        // It crossed the job's end on its way here.
        case Message.Report _ -> {}
        case Message.Down _, Message.Directed _ ->
            throw new IllegalStateException("a child sent " + message.getClass());
      }
    }

    @Override
    public void lost(String reason) {
      children.remove(number);

      parent.accept(new Message.Lost(number, reason));
      List.copyOf(jobs.values()).forEach(job -> job.lost(number, reason));
      lostChildren.put(number, reason);
    }
  }
}
