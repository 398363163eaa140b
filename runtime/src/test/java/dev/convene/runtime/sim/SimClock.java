package dev.convene.runtime.sim;

import dev.convene.runtime.core.platform.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;
import java.util.Timer;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Simulated time. Nothing else in a simulation is random or concurrent, so a seed replays it
 * exactly.
 */
public final class SimClock implements Clock {
  private static final long MAX_STEPS = 50_000_000;

  private record Event(long due, long serial, Runnable work) {}

  private final TreeSet<Event> events =
      new TreeSet<>(
          (a, b) -> a.due != b.due ? Long.compare(a.due, b.due) : Long.compare(a.serial, b.serial));
  private final Deque<Runnable> ready = new ArrayDeque<>();
  private final SplittableRandom random;
  private long now;
  private long serial;

  public SimClock(long seed) {
    random = new SplittableRandom(seed);
  }

  SplittableRandom random() {
    return random;
  }

  public Duration now() {
    return Duration.ofNanos(now);
  }

  @Override
  public Timer after(Duration delay, Runnable work) {
    Event event = new Event(now + delay.toNanos(), serial++, work);
    events.add(event);
    return () -> events.remove(event);
  }

  @Override
  public long micros() {
    return now / 1000;
  }

  @Override
  public long longestTurn() {
    return 0;
  }

  @Override
  public void soon(Runnable work) {
    ready.add(work);
  }

  /** Runs work after a short random delay, as a busy kernel might. */
  void shortly(Runnable work) {
    after(Duration.ofNanos(random.nextLong(200_000)), work);
  }

  /** A channel that delays each item by up to {@code latency}, and keeps their order. */
  <T> Consumer<T> ordered(Duration latency, Consumer<T> receiver) {
    long[] last = {0};
    return thing -> {
      last[0] = Math.max(last[0], now + random.nextLong(latency.toNanos() + 1));
      after(Duration.ofNanos(last[0] - now), () -> receiver.accept(thing));
    };
  }

  /** Runs until nothing is left to do, which also shows that no timer has been forgotten. */
  public void run(Duration limit) {
    for (long steps = 0; !ready.isEmpty() || !events.isEmpty(); steps++) {
      if (steps > MAX_STEPS || now > limit.toNanos()) {
        throw new AssertionError("still busy after " + steps + " steps and " + now());
      }
      if (ready.isEmpty()) {
        Event event = events.removeFirst();
        now = event.due();
        event.work().run();
      } else {
        ready.remove().run();
      }
    }
  }
}
