package dev.convene.runtime.launch.starter;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.Link;
import dev.convene.runtime.launch.link.LinkConnector;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A Node's real children: it starts them, links to them, and in the end sees them off. It lives on
 * the core's thread.
 */
public final class ChildNodes implements Network {
  /** For a command to end after its Node has been told to. */
  private static final Duration FAREWELL = Duration.ofSeconds(3);

  private final StarterContext context;
  private final Clock clock;
  private final Map<Integer, Child> children = new LinkedHashMap<>();
  private final List<NodeStartup> startups = new ArrayList<>();
  private @Nullable Runnable closed;

  public ChildNodes(StarterContext context) {
    this.context = context;
    clock = context.platform().clock();
  }

  @Override
  public Consumer<Message> open(int number, Listener listener) {
    if (children.isEmpty() && context.isRoot()) {
      Link.prepare();
    }
    Starter starter = Starter.of(context.access());
    Child child = new Child(number, listener);
    children.put(number, child);
    if (context.setup().nodeAddresses().containsKey(number)) {
      child.dial(context.setup().nodeAddresses());
    } else if (!starter.startsAll()) {
      child.startup = start(starter, IntStream.of(number), List.of(child));
    } else {
      child.startup =
          startups.isEmpty()
              ? start(
                  starter, IntStream.range(1, context.setup().hosts().size()), children.values())
              : startups.getFirst();
    }
    return child::send;
  }

  /**
   * Tells the children that this process is about to be stopped, and waits until that is on its
   * way.
   */
  public void pause() {
    children.values().stream()
        .map(child -> child.link)
        .filter(Objects::nonNull)
        .map(Link::pause)
        .toList()
        .forEach(CompletableFuture::join);
  }

  public void resume() {
    children.values().stream()
        .map(child -> child.link)
        .filter(Objects::nonNull)
        .forEach(Link::resume);
  }

  /** Ends the children, and runs work when their commands have ended too, or should have. */
  public void close(Runnable then) {
    closed = then;
    startups.forEach(NodeStartup::close);
    children.values().forEach(Child::close);
    if (!startups.isEmpty()) {
      clock.after(FAREWELL, () -> startups.forEach(startup -> startup.signal(Signal.KILL)));
    }
    closeIfDone();
  }

  private void closeIfDone() {
    Runnable then = closed;
    for (NodeStartup startup : startups) {
      then = startup.isRunning() ? null : then;
    }
    if (then != null) {
      closed = null;
      then.run();
    }
  }

  private NodeStartup start(Starter starter, IntStream nodes, Collection<Child> waiting) {
    Map<Integer, HostEntry> hosts = new LinkedHashMap<>();
    nodes.forEach(node -> hosts.put(node, context.setup().hosts().get(node)));
    startups.add(
        new NodeStartup(
            context,
            starter,
            hosts,
            new NodeStartup.Outcome() {
              @Override
              public void announced(Map<Integer, NodeAddress> nodeAddresses) {
                waiting.forEach(child -> child.dial(nodeAddresses));
              }

              @Override
              public void failed(String reason) {
                waiting.forEach(child -> child.fail(reason));
              }

              @Override
              public void remark(String text) {
                waiting.iterator().next().listener.received(new Message.PoolNotice(text));
              }

              @Override
              public void ended() {
                closeIfDone();
              }
            }));
    return startups.getLast();
  }

  private final class Child {
    private final int number;
    private final String name;
    private final Listener listener;
    private final List<Message> early = new ArrayList<>();
    private final Clock.Timer deadline =
        clock.after(context.access().startTimeout(), this::overdue);
    private @Nullable NodeStartup startup;
    private @Nullable LinkConnector connector;
    private @Nullable Link link;
    private boolean gone;

    Child(int number, Listener listener) {
      this.number = number;
      this.name = context.setup().hosts().get(number).name();
      this.listener = listener;
    }

    void send(Message message) {
      if (link == null) {
        early.add(message);
      } else {
        link.send(message);
      }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void dial(Map<Integer, NodeAddress> nodeAddresses) {
      if (gone) {
        return;
      }
      NodeSetup own = context.setup();
      Map<Integer, NodeAddress> below = new HashMap<>(nodeAddresses);
      below.keySet().removeIf(node -> !own.tree().covers(number, node));
      connector =
          new LinkConnector(
              requireNonNull(below.remove(number)),
              context.secret(),
              new NodeSetup(number, own.hosts(), own.access(), below));
      connector.link().whenComplete((made, failure) -> clock.soon(() -> linked(made)));
    }

    void fail(String reason) {
      if (!gone) {
        close();
        // A host that is cut off would never let its ssh end.
        if (startup != null) {
          startup.giveUpOn(number);
        }
        listener.lost(reason);
      }
    }

    void close() {
      gone = true;
      deadline.cancel();
      if (link != null) {
        link.close();
      } else if (connector != null) {
        connector.cancel();
      }
    }

    private void linked(@Nullable Link made) {
      link = made;
      if (gone) {
        close();
      } else if (made == null) {
        overdue();
      } else {
        deadline.cancel();
        early.forEach(made::send);
        early.clear();
        made.listen(
            message -> clock.soon(() -> received(message)),
            reason ->
                clock.soon(
                    () ->
                        fail(
                            "lost host "
                                + name
                                + ": "
                                + reason
                                + (startup == null ? "" : startup.lastWords()))));
      }
    }

    private void received(Message message) {
      if (!gone) {
        listener.received(message);
      }
    }

    private void overdue() {
      fail(
          connector == null
              ? requireNonNull(startup).overdue()
              : "Convene started on host "
                  + name
                  + ", but no link to it could be made from "
                  + context.host()
                  + ": "
                  + connector.progress()
                  + "; check the firewall, or see --iface and --ports");
    }
  }
}
