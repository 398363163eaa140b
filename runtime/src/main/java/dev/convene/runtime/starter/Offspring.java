package dev.convene.runtime.starter;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.link.Contact;
import dev.convene.runtime.link.Dial;
import dev.convene.runtime.link.Greeting;
import dev.convene.runtime.link.Link;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Network;
import dev.convene.runtime.platform.Clock;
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
public final class Offspring implements Network {
  /** For a command to end after its Node has been told to. */
  private static final Duration FAREWELL = Duration.ofSeconds(3);

  private final Origin origin;
  private final Clock clock;
  private final Map<Integer, Child> children = new LinkedHashMap<>();
  private final List<Startup> startups = new ArrayList<>();
  private @Nullable Runnable closed;

  public Offspring(Origin origin) {
    this.origin = origin;
    clock = origin.platform().clock();
  }

  @Override
  public Consumer<Message> open(int number, Listener listener) {
    if (children.isEmpty() && origin.isRoot()) {
      Link.prepare();
    }
    Starter starter = Starter.of(origin.access());
    Child child = new Child(number, listener);
    children.put(number, child);
    if (origin.greeting().contacts().containsKey(number)) {
      child.dial(origin.greeting().contacts());
    } else if (!starter.startsAll()) {
      child.startup = start(starter, IntStream.of(number), List.of(child));
    } else {
      child.startup =
          startups.isEmpty()
              ? start(
                  starter, IntStream.range(1, origin.greeting().hosts().size()), children.values())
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
    startups.forEach(Startup::close);
    children.values().forEach(Child::close);
    if (!startups.isEmpty()) {
      clock.after(FAREWELL, () -> startups.forEach(startup -> startup.signal(Signal.KILL)));
    }
    closeIfDone();
  }

  private void closeIfDone() {
    Runnable then = closed;
    for (Startup startup : startups) {
      then = startup.isRunning() ? null : then;
    }
    if (then != null) {
      closed = null;
      then.run();
    }
  }

  private Startup start(Starter starter, IntStream nodes, Collection<Child> waiting) {
    Map<Integer, HostEntry> hosts = new LinkedHashMap<>();
    nodes.forEach(node -> hosts.put(node, origin.greeting().hosts().get(node)));
    startups.add(
        new Startup(
            origin,
            starter,
            hosts,
            new Startup.Outcome() {
              @Override
              public void announced(Map<Integer, Contact> contacts) {
                waiting.forEach(child -> child.dial(contacts));
              }

              @Override
              public void failed(String reason) {
                waiting.forEach(child -> child.fail(reason));
              }

              @Override
              public void remark(String text) {
                waiting.iterator().next().listener.received(new Message.Remark(text));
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
    private final Clock.Timer deadline = clock.after(origin.access().startTimeout(), this::overdue);
    private @Nullable Startup startup;
    private @Nullable Dial dial;
    private @Nullable Link link;
    private boolean gone;

    Child(int number, Listener listener) {
      this.number = number;
      this.name = origin.greeting().hosts().get(number).name();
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
    void dial(Map<Integer, Contact> contacts) {
      if (gone) {
        return;
      }
      Greeting own = origin.greeting();
      Map<Integer, Contact> below = new HashMap<>(contacts);
      below.keySet().removeIf(node -> !own.tree().covers(number, node));
      dial =
          new Dial(
              requireNonNull(below.remove(number)),
              origin.secret(),
              new Greeting(number, own.hosts(), own.access(), below));
      dial.link().whenComplete((made, failure) -> clock.soon(() -> linked(made)));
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
      } else if (dial != null) {
        dial.cancel();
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
          dial == null
              ? requireNonNull(startup).overdue()
              : "Convene started on host "
                  + name
                  + ", but no link to it could be made from "
                  + origin.host()
                  + ": "
                  + dial.progress()
                  + "; check the firewall, or see --iface and --ports");
    }
  }
}
