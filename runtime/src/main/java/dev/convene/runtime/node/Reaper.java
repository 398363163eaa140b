package dev.convene.runtime.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.platform.Clock;
import dev.convene.runtime.platform.Platform;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Brings the other hosts' {@link Crop}s to the root. It asks a few hosts at a time for one piece
 * each, so the tree never holds more than those. It reads all clocks first, while the links are
 * idle.
 */
final class Reaper {
  private static final int AT_ONCE = 8;
  private static final int CLOCK_READINGS = 16;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final int job;
  private final String home;
  private final Platform platform;
  private final Consumer<Message.Pick> ask;
  private final Consumer<String> tell;
  private final Runnable done;
  private final Deque<Visit> queue = new ArrayDeque<>();
  private final Map<Integer, Visit> underWay = new HashMap<>();

  private static final class Visit {
    final Placement.Stop host;
    Clock.Timer timeout = Clock.Timer.NONE;
    int readings;
    long asked;
    long shortestTrip = Long.MAX_VALUE;
    long behind;
    int file = Message.Pick.CLOCK;
    long offset;

    Visit(Placement.Stop host) {
      this.host = host;
    }
  }

  Reaper(
      Message.Launch launch,
      Platform platform,
      Consumer<Message.Pick> ask,
      Consumer<String> tell,
      Runnable done) {
    job = launch.job();
    home = launch.spec().harvest().orElseThrow().home();
    this.platform = platform;
    this.ask = ask;
    this.tell = tell;
    this.done = done;
    launch.placement().hosts().stream()
        .filter(host -> host.node() != Tree.ROOT)
        .forEach(host -> queue.add(new Visit(host)));
    platform.clock().soon(this::proceed);
  }

  void receive(Message.Picked piece) {
    Visit visit = underWay.get(piece.node());
    if (visit == null) {
      return;
    }
    visit.timeout.cancel();
    try {
      if (piece.isOfLostHost()) {
        giveUp(visit, "it was lost");
      } else if (visit.file == Message.Pick.CLOCK) {
        readClock(visit, piece.micros());
      } else if (piece.name().isEmpty()) {
        end(visit);
      } else {
        store(visit, piece);
      }
    } catch (JobException e) {
      giveUp(visit, e.failure().message());
    }
  }

  /** Leaves the rest where it is. */
  void abandon() {
    queue.clear();
    List.copyOf(underWay.values()).forEach(this::end);
  }

  /** The host read its clock about midway through the trip, so the shortest trip tells best. */
  private void readClock(Visit visit, long theirs) throws JobException {
    long trip = platform.clock().micros() - visit.asked;
    if (trip < visit.shortestTrip) {
      visit.shortestTrip = trip;
      visit.behind = visit.asked + trip / 2 - theirs;
    }
    if (++visit.readings < CLOCK_READINGS) {
      next(visit);
      return;
    }
    write(visit.host.name() + ".clock", 0, (visit.behind * 1000 + "\n").getBytes(UTF_8));
    visit.file = 0;
    queue.add(visit);
    end(visit);
  }

  private void store(Visit visit, Message.Picked piece) throws JobException {
    write(piece.name(), visit.offset, piece.bytes());
    boolean whole = piece.bytes().length < Crop.PIECE;
    visit.offset = whole ? 0 : visit.offset + Crop.PIECE;
    visit.file += whole ? 1 : 0;
    next(visit);
  }

  private void write(String name, long offset, byte[] bytes) throws JobException {
    platform.storage().write(home + "/" + name.replace('/', '_'), offset > 0, bytes);
  }

  private void next(Visit visit) {
    visit.timeout = platform.clock().after(PATIENCE, () -> giveUp(visit, "it did not answer"));
    visit.asked = platform.clock().micros();
    ask.accept(new Message.Pick(job, visit.host.node(), visit.file, visit.offset));
  }

  private void giveUp(Visit visit, String reason) {
    tell.accept("not all files came from " + visit.host.name() + ": " + reason);
    end(visit);
  }

  private void end(Visit visit) {
    visit.timeout.cancel();
    underWay.remove(visit.host.node());
    proceed();
  }

  private void proceed() {
    while (underWay.size() < AT_ONCE && !queue.isEmpty()) {
      Visit visit = queue.remove();
      underWay.put(visit.host.node(), visit);
      next(visit);
    }
    if (underWay.isEmpty()) {
      done.run();
    }
  }
}
