package dev.convene.runtime.os;

import dev.convene.runtime.job.JobObserver;
import java.util.concurrent.CompletableFuture;

/**
 * Reads this process's stdin on a thread of its own, for ranks that cannot inherit it. The caller's
 * shell shares the file's flags, so it is never made non-blocking.
 */
public final class StdinReader {
  private static final int BACKGROUND_MILLIS = 200;

  private final JobObserver.Intake intake;
  private final int wakeup = Libc.must("eventfd", Libc.eventfd());

  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private volatile CompletableFuture<Boolean> taken = new CompletableFuture<>();
  private volatile boolean stopped;

  private StdinReader(JobObserver.Intake intake) {
    this.intake = intake;
  }

  public static StdinReader start(JobObserver.Intake intake) {
    StdinReader stdinReader = new StdinReader(intake);
    Threads.PROCESS.start("stdin", stdinReader::run);
    return stdinReader;
  }

  /** Stops the thread. A thread that is left in a native call would delay the JVM's exit. */
  public void stop() {
    if (!stopped) {
      stopped = true;
      Libc.eventfdWrite(wakeup);
      Threads.unawaited(ended.thenRun(() -> Descriptors.close(wakeup)));
    }
    taken.complete(false);
  }

  /** Stops the thread, and runs {@code then} when it reads no more. */
  public void stop(Runnable then) {
    stop();
    Threads.unawaited(ended.thenRun(then));
  }

  private void run() {
    boolean wanted = true;
    while (wanted && await(0, -1)) {
      byte[] bytes = Libc.read(0, Libc.MAX_TRANSFER);
      int errno = bytes == null ? Libc.readErrno() : 0;
      if (errno == Errno.EAGAIN || (errno == Errno.EIO && Libc.isatty(0))) {
        // Convene is in the background, and the input is for the foreground process group.
        wanted = await(-1, BACKGROUND_MILLIS);
      } else {
        taken = new CompletableFuture<>();
        byte[] piece = bytes == null ? new byte[0] : bytes;
        intake.offer(piece, taken::complete);
        wanted = piece.length > 0 && !stopped && taken.join();
      }
    }
    ended.complete(true);
  }

  /** Waits for a descriptor or for the time to pass. Returns false if it was told to stop. */
  private boolean await(int descriptor, int millis) {
    return Libc.poll(wakeup, descriptor, Descriptors.POLLIN, millis) != wakeup;
  }
}
