package dev.convene.runtime;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.console.Console;
import dev.convene.runtime.console.OutputStyle;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.linux.EventLoop;
import dev.convene.runtime.linux.Inlet;
import dev.convene.runtime.linux.Signals;
import dev.convene.runtime.linux.SystemException;
import dev.convene.runtime.linux.Terminal;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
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
  private final CompletableFuture<Boolean> impatience = new CompletableFuture<>();
  private @Nullable Job job;
  private volatile @Nullable Inlet inlet;
  private volatile @Nullable Failure unwritten;
  private volatile @Nullable Signal endedBy;
  private volatile boolean over;

  private Foreground(Pool pool, OutputStyle style) {
    this.pool = pool;
    loop = pool.linux().loop();
    // At once, so that the job hears of a failed write before the receipt that would let it end.
    console = new Console(style, this::cannotWrite);
    terminal = pool.linux().terminal(this);
  }

  /**
   * Runs the job and reports on it. Returns its status, unless this process must die of a signal.
   */
  public static int run(JobSpec spec, OutputStyle style, Cluster cluster, Caller caller)
      throws JobException {
    Foreground foreground;
    int status;
    try (Pool pool = Pool.open(cluster, caller.environment(), caller.directory())) {
      foreground = new Foreground(pool, style);
      status = foreground.supervise(spec);
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
    Signal signal = foreground.endedBy;
    if (signal != null) {
      // After a plain exit, a shell's loop would go on to its next job.
      Signals.suffer(signal);
    }
    return status;
  }

  private int supervise(JobSpec spec) {
    // Under the lock that job() takes, so that an early signal finds the job.
    synchronized (this) {
      takeSignals();
      job = pool.submit(spec.streams(console.streams(spec)), this);
      if (unwritten != null) {
        job.cancel(unwritten, Signal.TERM);
      }
    }
    loop.soon(() -> terminal.ifPresent(Terminal::watch));
    JobResult result = job().await();
    over = true;
    if (inlet != null) {
      inlet.stop();
    }
    terminal.ifPresent(Terminal::reclaim);
    return report(result);
  }

  @Override
  public void placed(Placement placement) {
    console.placed(placement);
  }

  @Override
  public void input(Intake intake) {
    inlet = Inlet.start(intake);
  }

  @Override
  public void answer(String text) {
    console.answer(text);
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
    console.exited(rank, exit);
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
    notice(
        (rank < 0 ? "ssh" : "rank " + rank)
            + " waits for the terminal; bring the job to the foreground with fg");
  }

  private synchronized Job job() {
    return requireNonNull(job);
  }

  private synchronized void cannotWrite(Failure failure) {
    unwritten = unwritten == null ? failure : unwritten;
    if (job != null) {
      job.cancel(failure, Signal.TERM);
    }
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
      impatience.complete(true);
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
                  pool.offspring().pause();
                  Signals.suffer(Signal.TSTP);
                  pool.offspring().resume();
                  Signals.handle(Signal.TSTP, this::suspend);
                  job().signal(Signal.CONT);
                }));
  }

  /** Returns the status, which is the job's unless the last of its files could not be written. */
  private int report(JobResult outcome) {
    job()
        .crash()
        .ifPresent(
            crash -> {
              StringWriter trace = new StringWriter();
              crash.printStackTrace(new PrintWriter(trace));
              detail(trace.toString().stripTrailing());
            });
    boolean hurried =
        endedBy != null
            || outcome.outputAbandoned()
            || outcome.failure().orElse(null) instanceof Failure.TimedOut;
    awaitWriting(written -> console.close(outcome, written), hurried);
    Failure late = unwritten;
    JobResult result = late != null && outcome.failure().isEmpty() ? JobResult.of(late) : outcome;
    awaitWriting(written -> console.conclude(result, written), hurried);
    return result.status();
  }

  private void awaitWriting(Consumer<Runnable> writing, boolean hurried) {
    CompletableFuture<Boolean> written = new CompletableFuture<>();
    writing.accept(() -> written.complete(true));
    if (hurried) {
      written.completeOnTimeout(false, FAREWELL.toMillis(), TimeUnit.MILLISECONDS).join();
    } else {
      CompletableFuture.anyOf(written, impatience).join();
    }
  }
}
