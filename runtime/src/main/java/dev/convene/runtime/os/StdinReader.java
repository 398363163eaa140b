package dev.convene.runtime.os;

import dev.convene.runtime.job.JobObserver;
import java.util.concurrent.CompletableFuture;

/**
 * Reads this process's stdin on a thread of its own, for ranks that cannot inherit it. The caller's
 * shell shares the file's flags, so it is never made non-blocking.
 */
public final class StdinReader {
  private static final int PIECE = 256 << 10;
  private static final int POLLFD_SIZE = 8;
  private static final int REVENTS = 6;
  private static final int BACKGROUND_MILLIS = 200;

  private final JobObserver.Intake intake;
  private final int wakeup = Libc.EVENTFD.must(0, Descriptors.O_CLOEXEC);
  private final NativeMemory buffer = new NativeMemory(PIECE);

  private StdinReader(JobObserver.Intake intake) {
    this.intake = intake;
  }

  public static StdinReader start(JobObserver.Intake intake) {
    StdinReader stdinReader = new StdinReader(intake);
    Thread.ofPlatform().name("convene-stdin").daemon().start(stdinReader::run);
    return stdinReader;
  }

  /** Stops the thread. A thread that is left in a native call would delay the JVM's exit. */
  public void stop() {
    Libc.WRITE.call(wakeup, NativeMemory.scratch().putLong(0, 1).address(), Long.BYTES);
  }

  private void run() {
    boolean wanted = true;
    while (wanted && await(0, -1)) {
      int count = Libc.READ.call(0, buffer.address(), buffer.size());
      if (count == -Errno.EAGAIN || (count == -Errno.EIO && Libc.ISATTY.call(0) == 1)) {
        // Convene is in the background, and the input is for the foreground process group.
        wanted = await(-1, BACKGROUND_MILLIS);
      } else {
        CompletableFuture<Boolean> taken = new CompletableFuture<>();
        intake.offer(buffer.get(0, Math.max(count, 0)), taken::complete);
        wanted = count > 0 && taken.join();
      }
    }
  }

  /** Waits for a descriptor or for the time to pass. Returns false if it was told to stop. */
  private boolean await(int descriptor, int millis) {
    NativeMemory list = NativeMemory.scratch().zero(2 * POLLFD_SIZE);
    list.putInt(0, wakeup).putShort(4, EventLoop.READABLE);
    list.putInt(POLLFD_SIZE, descriptor).putShort(POLLFD_SIZE + 4, EventLoop.READABLE);
    Libc.POLL.call(list.address(), 2, millis);
    return list.getShort(REVENTS) == 0;
  }
}
