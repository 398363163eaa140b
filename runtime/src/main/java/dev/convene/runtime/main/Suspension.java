package dev.convene.runtime.main;

import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Signals;
import java.util.function.Consumer;

/** Ctrl-Z, which the terminal sends to the command alone, since ranks have groups of their own. */
public final class Suspension {
  private Suspension() {}

  /**
   * From now on it stops the ranks and then this process, and they go on together.
   *
   * @param ranks passes a signal on to them
   * @param pool runs the work that stops this process, once that signal is on its way
   */
  public static void take(Consumer<Signal> ranks, Consumer<Runnable> pool) {
    Signals.handle(
        Signal.TSTP,
        () -> {
          ranks.accept(Signal.STOP);
          pool.accept(
              () -> {
                Signals.raiseDefault(Signal.TSTP);
                take(ranks, pool);
                ranks.accept(Signal.CONT);
              });
        });
  }
}
