package dev.convene.interop.rank;

import dev.convene.pmix.App;
import dev.convene.pmix.Events;
import dev.convene.pmix.Fence;
import dev.convene.pmix.Group;
import dev.convene.pmix.KeySpaces;
import dev.convene.pmix.Names;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/**
 * A rank that runs the scenarios in its arguments: names, groups and events. It needs three ranks.
 */
public final class Dynamics {
  private static final Duration LIMIT = Duration.ofMinutes(1);

  private final Pmix pmix;
  private final int rank;

  private Dynamics(Pmix pmix) {
    this.pmix = pmix;
    rank = pmix.self().rank();
  }

  public static void main(String[] scenarios) throws InterruptedException {
    try (Pmix pmix = Pmix.connect()) {
      Dynamics self = new Dynamics(pmix);
      for (String scenario : scenarios) {
        switch (scenario) {
          case "names" -> self.names();
          case "name-rules" -> self.nameRules();
          case "groups" -> self.groups();
          case "events" -> self.events();
          case "spawn" -> self.spawn();
          case "child" -> self.child();
          case "missing" -> fails(Status.FAILED_TO_LAUNCH, () -> pmix.jobs().spawn(App.of("./no")));
          case "job-space" -> self.jobSpace();
          case "survivors" -> self.survivors();
          default -> throw new IllegalArgumentException(scenario);
        }
      }
      System.out.println(
          "rank %d of %d on %s"
              .formatted(self.rank, pmix.get(Keys.JOB_SIZE), pmix.get(Keys.HOST_NAME)));
    }
  }

  private void names() {
    Names names = pmix.names();
    fails(Status.NOT_FOUND, () -> names.lookup("port"));
    pmix.fence();
    var waiting = names.lookupAsync("port", LIMIT);
    pmix.fence();
    if (rank == 2) {
      names.publish("port", Value.of("here"));
    }
    same(new Published(pmix.peer(2), "port", Value.of("here")), waiting.join());
    pmix.fence();
    if (rank == 2) {
      names.unpublish("port");
    }
    pmix.fence();
    fails(Status.NOT_FOUND, () -> names.lookup("port"));
  }

  private void nameRules() {
    Names names = pmix.names();
    names.in(Range.PROCESS).publish("own", Value.of(rank));
    fails(Status.DUPLICATE, () -> names.in(Range.PROCESS).publish("own", Value.of(rank)));
    names.publish("once" + rank, Value.of(rank), Persistence.FIRST_READ);
    pmix.fence();
    same(Value.of(rank), names.lookup("own").value());
    String next = "once" + (rank + 1) % 3;
    same(Value.of((rank + 1) % 3), names.lookup(next).value());
    fails(Status.TIMEOUT, () -> names.lookup(next, Duration.ofMillis(1)));
  }

  private void groups() {
    Group all = pmix.groups().construct("all", List.of(pmix.peer(0), pmix.peer(1), pmix.peer(2)));
    pmix.put(Scope.GLOBAL, "context", Value.of(all.context()));
    pmix.commit();
    pmix.fence();
    same(all.context(), pmix.get(pmix.peer((rank + 1) % 3), "context").asLong());
    if (rank != 1) {
      Group ends = pmix.groups().constructAsync("ends", List.of(pmix.peer(0), pmix.peer(2))).join();
      same(false, ends.context() == all.context());
      pmix.groups().destruct(ends, LIMIT);
    }
    pmix.groups().destruct(all);
  }

  private void events() throws InterruptedException {
    Events events = pmix.events();
    Info note = new Info("note", Value.of("hello"));
    BlockingQueue<Event> heard = new LinkedBlockingQueue<>();
    BlockingQueue<Event> unheard = new LinkedBlockingQueue<>();
    events.register(unheard::add, 1, 4).close();
    events.register(heard::add, 1, 2, 3);
    pmix.fence();
    if (rank == 0) {
      events.raise(4, Range.JOB, note);
      events.raise(1, Range.JOB, note);
      events.raise(2, List.of(pmix.peer(2)), note);
      events.raise(3, Range.SESSION, note);
    }
    for (int code : rank == 2 ? List.of(1, 2, 3) : List.of(1, 3)) {
      Event event = heard.take();
      same(
          List.of(code, pmix.peer(0), true),
          List.of(event.code(), event.source(), event.details().contains(note)));
    }

    // The client has cached the first of these events, and the server the second.
    for (int code : List.of(1, 4)) {
      BlockingQueue<Event> late = new LinkedBlockingQueue<>();
      events.register(late::add, code);
      same(code, late.take().code());
    }
    pmix.fence();
    same(List.of(), Stream.concat(heard.stream(), unheard.stream()).toList());
  }

  private void spawn() {
    same(Optional.empty(), pmix.jobs().parent());
    if (rank == 0) {
      String java = System.getProperty("java.home") + "/bin/java";
      App child =
          App.of(
                  java,
                  "-XX:-UsePerfData",
                  "-XX:TieredStopAtLevel=1",
                  Dynamics.class.getName(),
                  "child")
              .env("CLASSPATH", System.getProperty("java.class.path"))
              .directory(Path.of("/usr"));
      String job =
          pmix.jobs().spawnAsync(child.env("COLOUR", "red"), child.env("COLOUR", "blue")).join();
      List<Proc> all = List.of(pmix.self(), Proc.all(job));
      pmix.jobs().connect(all, LIMIT);
      same(2, pmix.get(Proc.all(job), Keys.JOB_SIZE));
      same("red in /usr", pmix.get(new Proc(job, 0), "card").asString());
      same("blue in /usr", pmix.get(new Proc(job, 1), "card").asString());
      pmix.jobs().disconnect(all, LIMIT);
    }
    pmix.fence();
  }

  private void child() {
    pmix.put(
        Scope.GLOBAL,
        "card",
        Value.of(System.getenv("COLOUR") + " in " + Path.of("").toAbsolutePath()));
    pmix.commit();
    List<Proc> all = List.of(pmix.jobs().parent().orElseThrow(), Proc.all(pmix.self().job()));
    pmix.jobs().connectAsync(all).join();
    pmix.jobs().disconnectAsync(all).join();
  }

  /** The job's own space is not cached, so all of this goes to the server. */
  private void jobSpace() {
    KeySpaces spaces = pmix.spaces();
    String job = pmix.self().job();
    spaces.put(job, "by" + rank, Value.of(rank));
    pmix.fence();
    for (int peer = 0; peer < 3; peer++) {
      same(Optional.of(Value.of(peer)), spaces.get(job, "by" + peer));
    }
    same(true, spaces.keys(job).containsAll(List.of("by0", "by1", "by2")));
    same(Optional.empty(), spaces.get(job, "absent"));
    same(Optional.empty(), spaces.get("no-such-job", "by0"));
    same(job, spaces.importFrom(spaces.export(job)));
    same(List.of(), spaces.names());
    pmix.fence();
  }

  private void survivors() throws InterruptedException {
    BlockingQueue<Event> deaths = new LinkedBlockingQueue<>();
    pmix.events().register(deaths::add, Event.DIED, Event.KILLED);
    pmix.fence();
    if (rank == 2) {
      Runtime.getRuntime().halt(3);
    }
    same(true, pmix.fenceAsync().handle((_, failure) -> failure != null).join());
    Event death = deaths.take();
    same(List.of(Event.DIED, pmix.peer(2)), List.of(death.code(), death.source()));
    pmix.fence(Fence.among(List.of(pmix.peer(0), pmix.peer(1))));
  }

  private static void same(Object wanted, Object got) {
    if (!wanted.equals(got)) {
      throw new AssertionError("expected " + wanted + " but got " + got);
    }
  }

  private static void fails(Status wanted, Runnable call) {
    try {
      call.run();
    } catch (PmixException e) {
      same(wanted, e.status());
      return;
    }
    throw new AssertionError("expected the failure '" + wanted + "'");
  }
}
