package dev.convene.runtime.core;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One job's calls on this host's files, any of which may hang with its file system. They run on a
 * worker, one at a time and in order, so a stuck call costs one thread and holds up only this job.
 *
 * <p>A call that takes long is reported with its path. A job that runs then waits on. A job that is
 * ending does not: its calls fail once the one under way has stood still for three seconds. They
 * still run if the file system comes back, so that a late removal is not lost.
 */
public final class FileCalls {
  private static final Duration TICK = Duration.ofMillis(500);

  /** The limit is counted in ticks, so that a process which was itself stopped blames no file. */
  private static final int TICKS = 6;

  private final Platform platform;
  private final String host;
  private final Duration stallAfter;
  private final Consumer<String> notices;

  /** The first is under way. */
  private final Deque<Call<?>> queue = new ArrayDeque<>();

  private Workers.Call underWay = () -> "";
  private Clock.Timer stall = Clock.Timer.NONE;
  private Clock.@Nullable Timer tick;
  private boolean ending;
  private boolean gaveUp;

  public FileCalls(Platform platform, String host, Duration stallAfter, Consumer<String> notices) {
    this.platform = platform;
    this.host = host;
    this.stallAfter = stallAfter;
    this.notices = notices;
  }

  /**
   * Queues a call. Exactly one of the callbacks runs, in a later turn.
   *
   * @param purpose continues "has waited for this file", as in "to start the job"
   */
  public <T> void run(
      String purpose, Workers.Task<T> task, Consumer<T> done, Consumer<JobException> failed) {
    add(new Call<>(purpose, task, done, failed));
  }

  /** Queues the removal of files, which is never waited for without a limit. */
  public void remove(Runnable removal, Runnable then) {
    Workers.Task<Boolean> task =
        () -> {
          removal.run();
          return true;
        };
    Call<Boolean> call = new Call<>("to remove it", task, _ -> then.run(), _ -> then.run());
    call.limited = true;
    add(call);
  }

  /** The job is ending, so from now on every wait has the limit. */
  public void jobIsEnding() {
    ending = true;
    queue.forEach(call -> call.limited = true);
    watch();
  }

  private void add(Call<?> call) {
    call.limited |= ending;
    queue.add(call);
    if (queue.size() == 1) {
      call.start();
    }
    watch();
  }

  private void watch() {
    if (gaveUp) {
      platform.clock().soon(this::failLimited);
    } else if (tick == null && (ending || isAnyLimited()) && !queue.isEmpty()) {
      checkLater(underWay.path(), TICKS);
    }
  }

  private boolean isAnyLimited() {
    // Only a removal is limited before the job's end, and nothing but another removal follows it.
    return !queue.isEmpty() && queue.getLast().limited;
  }

  private void checkLater(String path, int ticksLeft) {
    tick = platform.clock().after(TICK, () -> check(path, ticksLeft - 1));
  }

  private void check(String earlierPath, int ticksLeft) {
    if (!underWay.path().equals(earlierPath)) {
      checkLater(underWay.path(), TICKS);
    } else if (ticksLeft > 0) {
      checkLater(earlierPath, ticksLeft);
    } else {
      gaveUp = true;
      stall.cancel();
      notices.accept("stopped waiting for " + file() + " on " + host + ", which does not answer");
      failLimited();
    }
  }

  private void failLimited() {
    for (Call<?> call : List.copyOf(queue)) {
      if (gaveUp && call.limited && call.settle()) {
        call.failed.accept(new JobException(file() + " does not answer"));
      }
    }
  }

  private void reportStall() {
    notices.accept(
        "Convene on %s has waited %s for %s, %s; its file system may hang"
            .formatted(host, Times.format(stallAfter), file(), queue.element().purpose));
  }

  private String file() {
    return underWay.path().isEmpty() ? "a file" : RawText.quoted(underWay.path());
  }

  private final class Call<T> {
    final String purpose;
    final Workers.Task<T> task;
    final Consumer<T> done;
    final Consumer<JobException> failed;
    boolean limited;
    private boolean settled;

    Call(String purpose, Workers.Task<T> task, Consumer<T> done, Consumer<JobException> failed) {
      this.purpose = purpose;
      this.task = task;
      this.done = done;
      this.failed = failed;
    }

    void start() {
      stall = platform.clock().after(stallAfter, FileCalls.this::reportStall);
      underWay =
          platform
              .workers()
              .run(task, value -> end(() -> done.accept(value)), e -> end(() -> failed.accept(e)));
    }

    /** Returns false if a callback has run already. */
    boolean settle() {
      boolean first = !settled;
      settled = true;
      return first;
    }

    private void end(Runnable callback) {
      stall.cancel();
      if (tick != null) {
        tick.cancel();
        tick = null;
      }
      gaveUp = false;
      queue.remove();
      if (!queue.isEmpty()) {
        queue.element().start();
        watch();
      }
      if (settle()) {
        callback.run();
      }
    }
  }
}
