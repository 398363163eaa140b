package dev.convene.runtime.main;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Signals;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The signals that ask the command to end. Only the command may take them: a library must leave
 * them to its host.
 */
public final class TerminationSignals {
  private static final List<Signal> ENDING = List.of(Signal.INT, Signal.TERM, Signal.HUP);

  private final BiConsumer<Failure, Signal> cancel;
  private volatile @Nullable Signal endedBy;
  private volatile boolean released;

  /**
   * {@code cancel} is told, on any thread, of each one, and which signal the jobs should get for
   * it.
   */
  public TerminationSignals(BiConsumer<Failure, Signal> cancel) {
    this.cancel = cancel;
  }

  public void take() {
    ENDING.forEach(signal -> Signals.handle(signal, () -> raise(signal)));
    // Convene writes and lends the terminal from the background too.
    Signals.ignore(Signal.TTOU);
    Signals.ignore(Signal.TTIN);
    // The JVM would dump its threads into the job's stdout. The lifelines end the ranks.
    Signals.reset(Signal.QUIT);
    // If the caller ignored it, Linux would throw the ranks' statuses away.
    Signals.reset(Signal.CHLD);
  }

  /** There is no job left to end, so from now on each ends the command at once. */
  public void release() {
    released = true;
  }

  public boolean came() {
    return endedBy != null;
  }

  /**
   * Dies of the first signal, if one came. After a plain exit, a shell's loop would go on to its
   * next job.
   */
  public void succumb() {
    Signal signal = endedBy;
    if (signal != null) {
      Signals.raiseDefault(signal);
    }
  }

  synchronized void raise(Signal signal) {
    if (released) {
      Signals.raiseDefault(signal);
    }
    // A second Ctrl-C does not wait out the grace. Other signals often come twice by accident.
    boolean insists = signal == Signal.INT && endedBy == Signal.INT;
    endedBy = endedBy == null ? signal : endedBy;
    cancel.accept(new Failure.Cancelled(signal), insists ? Signal.KILL : signal);
  }
}
