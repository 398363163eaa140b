package dev.convene.runtime;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.console.Console;
import dev.convene.runtime.console.OutputStyle;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.linux.EventLoop;
import dev.convene.runtime.linux.Signals;
import dev.convene.runtime.linux.SystemException;
import dev.convene.runtime.linux.Terminal;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job as if this process were the job: with its streams, its signals, its terminal and in
 * the end its exit status. It takes all of those over, so it is for the command alone.
 */
public final class Foreground implements JobObserver, Terminal.Events {
  private static final List<Signal> ENDING = List.of(Signal.INT, Signal.TERM, Signal.HUP);
  private static final List<Signal> FORWARDED = List.of(Signal.USR1, Signal.USR2);

  /** For the last words to be written, where their reader may have stalled. */
  private static final Duration FAREWELL = Duration.ofSeconds(1);

  private final Pool pool;
  private final EventLoop loop;
  private final Console console;
  private final Optional<Terminal> terminal;
  private final CountDownLatch mayLeave = new CountDownLatch(1);
  private @Nullable Job job;
  private volatile @Nullable Signal endedBy;
  private volatile boolean over;

  private Foreground(Pool pool, OutputStyle style) {
    this.pool = pool;
    loop = pool.linux().loop();
    // At once, so that the job hears of a failed write before the receipt that would let it end.
    console = new Console(style, failure -> job().cancel(failure, Signal.TERM));
    terminal = pool.linux().terminal(this);
  }

  /**
   * Runs the job and reports on it. Returns its status, unless this process must die of a signal.
   */
  public static int run(JobSpec spec, OutputStyle style) throws JobException {
    try (Pool pool = Pool.local()) {
      return new Foreground(pool, style).supervise(spec);
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
  }

  private int supervise(JobSpec spec) {
    // Under the lock that job() takes, so that an early signal finds the job.
    synchronized (this) {
      takeSignals();
      job = pool.submit(spec.streams(console.streams(spec)), this);
    }
    loop.soon(() -> terminal.ifPresent(Terminal::watch));
    JobResult result = job().await();
    over = true;
    terminal.ifPresent(Terminal::reclaim);
    report(result);
    Signal signal = endedBy;
    if (signal != null) {
      // After a plain exit, a shell's loop would go on to its next job.
      Signals.suffer(signal);
    }
    return result.status();
  }

  @Override
  public void output(Output output, Runnable consumed) {
    console.output(output, consumed);
  }

  @Override
  public void notice(String text) {
    console.notice(text);
  }

  @Override
  public void detail(String text) {
    console.detail(text);
  }

  @Override
  public void exited(int rank, Exit exit) {
    if (terminal.isPresent() && terminal.get().isLentTo(rank)) {
      terminal.get().reclaim();
      if (exit.signal() == Signal.INT.number() && endedBy == null) {
        // Ctrl-C reached that rank alone. It was meant for the job, and for the script around it.
        interrupt(Signal.INT);
        Signals.ignore(Signal.INT);
        Signals.tellGroup(Signal.INT);
      }
    }
  }

  @Override
  public void suspended() {
    Signals.tellGroup(Signal.TSTP);
  }

  @Override
  public void unavailable(int rank) {
    notice("rank " + rank + " waits for the terminal; bring the job to the foreground with fg");
  }

  private synchronized Job job() {
    return requireNonNull(job);
  }

  private void takeSignals() {
    ENDING.forEach(signal -> Signals.handle(signal, () -> interrupt(signal)));
    FORWARDED.forEach(signal -> Signals.handle(signal, () -> job().signal(signal)));
    Signals.handle(Signal.TSTP, this::suspend);
    // Convene writes and lends the terminal from the background too.
    Signals.ignore(Signal.TTOU);
    Signals.ignore(Signal.TTIN);
    // The JVM would dump its threads into the job's stdout. The lifelines end the ranks.
    Signals.reset(Signal.QUIT);
    // If the caller ignored it, Linux would throw the ranks' statuses away.
    Signals.reset(Signal.CHLD);
  }

  private synchronized void interrupt(Signal signal) {
    // A second Ctrl-C does not wait out the grace. Other signals often come twice by accident.
    boolean insists = signal == Signal.INT && endedBy == Signal.INT;
    endedBy = endedBy == null ? signal : endedBy;
    job().cancel(new Failure.Cancelled(signal), insists ? Signal.KILL : signal);
    if (over) {
      mayLeave.countDown();
    }
  }

  private void suspend() {
    job().signal(Signal.STOP);
    // A timer runs after the messages that carry that signal.
    loop.soon(
        () ->
            loop.after(
                Duration.ZERO,
                () -> {
                  terminal.ifPresent(Terminal::reclaim);
                  Signals.suffer(Signal.TSTP);
                  Signals.handle(Signal.TSTP, this::suspend);
                  job().signal(Signal.CONT);
                }));
  }

  private void report(JobResult result) {
    job()
        .crash()
        .ifPresent(
            crash -> {
              StringWriter trace = new StringWriter();
              crash.printStackTrace(new PrintWriter(trace));
              detail(trace.toString().stripTrailing());
            });
    console.conclude(result, mayLeave::countDown);
    boolean hurried =
        endedBy != null
            || result.outputAbandoned()
            || result.failure().orElse(null) instanceof Failure.TimedOut;
    try {
      if (!mayLeave.await(FAREWELL.toMillis(), TimeUnit.MILLISECONDS) && !hurried) {
        mayLeave.await();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
