package dev.convene.comm.link;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * Runs ranks on threads of their own, but only one at a time, on a simulated clock. The seed alone
 * decides the order, so a run can be replayed.
 *
 * <p>The running rank gives up control at each simulated system call. The scheduler then picks
 * among the ranks that can run and the network's events. If there is none, the clock jumps to the
 * next timeout. A run that is not over after {@link #LIMIT_SECONDS} of simulated time fails as a
 * deadlock.
 */
public final class SimulatedScheduler {
  private static final int LIMIT_SECONDS = 30;
  private static final int LONGEST_STEP_NANOS = 40_000;

  /** Something that happens outside the ranks, such as the arrival of bytes. */
  record Event(BooleanSupplier isPossible, Runnable action) {}

  /** Unwinds a rank's thread after the run has failed. */
  private static final class Stopped extends Error {}

  private static final class Task {
    final Semaphore turn = new Semaphore(0);

    /** How likely it is to be picked. Unequal weights let one rank get far ahead of another. */
    final int weight;

    Thread thread;
    BooleanSupplier canRun = () -> true;
    long timeout;
    boolean finished;

    Task(int weight) {
      this.weight = weight;
    }
  }

  private final RandomGenerator random;
  private final List<Task> tasks = new ArrayList<>();
  private final List<Event> events = new ArrayList<>();
  private final CompletableFuture<Void> outcome = new CompletableFuture<>();
  private Task running;
  private long now;

  public SimulatedScheduler(RandomGenerator random) {
    this.random = random;
  }

  /** The simulated time in nanoseconds. */
  public long now() {
    return now;
  }

  /** Runs each program as a rank until all have returned. Throws the first failure. */
  public void run(List<Runnable> programs) {
    for (Runnable program : programs) {
      Task task = new Task(1 << random.nextInt(4));
      task.thread =
          Thread.ofVirtual().name("rank " + tasks.size()).start(() -> runTask(task, program));
      tasks.add(task);
    }
    running = pickNext();
    running.turn.release();
    try {
      outcome.get();
    } catch (InterruptedException e) {
      throw new AssertionError("a rank loops without a system call" + stacks(), e);
    } catch (ExecutionException e) {
      throw new AssertionError(e.getCause().getMessage(), e.getCause());
    } finally {
      outcome.cancel(false);
      tasks.forEach(task -> task.turn.release());
    }
  }

  /** Lets the seed decide who runs next. It may be the caller again. */
  public void switchRanks() {
    sleepUntil(() -> true, 0);
  }

  /** Blocks the running rank until the condition holds or the simulated time is over. */
  public void sleepUntil(BooleanSupplier condition, long nanos) {
    if (outcome.isDone()) {
      throw new Stopped();
    }
    Task self = running;
    self.canRun = condition;
    self.timeout = now + nanos;
    Task next = pickNext();
    if (next != self) {
      running = next;
      next.turn.release();
      awaitTurn(self);
    }
  }

  void add(Event event) {
    events.add(event);
  }

  private void runTask(Task task, Runnable program) {
    try {
      awaitTurn(task);
      program.run();
      task.finished = true;
      if (tasks.stream().allMatch(each -> each.finished)) {
        outcome.complete(null);
      } else {
        running = pickNext();
        running.turn.release();
      }
    } catch (RuntimeException | Error e) {
      outcome.completeExceptionally(new AssertionError(task.thread.getName() + ": " + e, e));
    }
  }

  private void awaitTurn(Task task) {
    task.turn.acquireUninterruptibly();
    if (outcome.isDone()) {
      throw new Stopped();
    }
  }

  private Task pickNext() {
    now += random.nextInt(LONGEST_STEP_NANOS / tasks.size());
    while (now < SECONDS.toNanos(LIMIT_SECONDS)) {
      // One pass picks at random by weight: each candidate replaces the choice with its share.
      int total = 0;
      Task task = null;
      Event event = null;
      long nextTimeout = Long.MAX_VALUE;
      for (Task each : tasks) {
        if (!each.finished && (each.timeout <= now || each.canRun.getAsBoolean())) {
          total += each.weight;
          task = random.nextInt(total) < each.weight ? each : task;
        } else if (!each.finished) {
          nextTimeout = Math.min(nextTimeout, each.timeout);
        }
      }
      for (Event each : events) {
        if (each.isPossible().getAsBoolean()) {
          total += 2;
          event = random.nextInt(total) < 2 ? each : event;
        }
      }
      if (event != null) {
        event.action().run();
      } else if (task != null) {
        return task;
      } else {
        now = nextTimeout;
      }
    }
    outcome.completeExceptionally(new AssertionError("deadlock" + stacks()));
    throw new Stopped();
  }

  /** Where each unfinished rank waits. */
  private String stacks() {
    StringBuilder text = new StringBuilder();
    for (Task task : tasks) {
      if (!task.finished) {
        text.append('\n').append(task.thread.getName()).append(" waits");
        for (StackTraceElement frame : task.thread.getStackTrace()) {
          if (frame.getClassName().startsWith("dev.convene.")
              && !frame.getClassName().contains(".Simulated")) {
            text.append("\n    at ").append(frame);
          }
        }
      }
    }
    return text.toString();
  }
}
