package dev.convene.runtime.client.control;

import dev.convene.runtime.core.platform.Clock;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Finds out for how long a pool in another process has not answered, as when that process is
 * stopped. The time is counted in ticks, so that a client which was itself stopped blames no pool.
 * Use it only on the loop.
 */
final class PoolWatch {
  private static final Duration TICK = Duration.ofSeconds(1);

  private final Clock loop;
  private final Runnable ping;
  private final Consumer<Duration> silent;
  private Clock.Timer next;
  private int quietTicks = 1;

  /**
   * @param ping sends a request that the pool answers at once
   * @param silent is told at each tick for how long that answer has been missing
   */
  PoolWatch(Clock loop, Runnable ping, Consumer<Duration> silent) {
    this.loop = loop;
    this.ping = ping;
    this.silent = silent;
    next = loop.after(TICK, this::tick);
  }

  /** The pool has sent something. */
  void heard() {
    quietTicks = 0;
  }

  void stop() {

    next.cancel();
  }

  private void tick() {
    // First, so that a callback can stop the watch.
    next = loop.after(TICK, this::tick);
    if (quietTicks == 1) {
      ping.run();
    } else if (quietTicks > 1) {
      silent.accept(TICK.multipliedBy(quietTicks - 1));
    }
    quietTicks++;
  }
}
