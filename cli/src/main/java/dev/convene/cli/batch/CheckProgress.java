package dev.convene.cli.batch;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.os.Threads;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * Shows on a terminal how far the check of a batch file has come. It has a thread of its own,
 * because the check may wait for a file that a line names.
 */
final class CheckProgress implements AutoCloseable {
  /** A shorter check shows nothing, since the status line would only flicker. */
  private static final long SILENT_MILLIS = 500;

  private static final long REDRAW_MILLIS = 200;

  private final StandardStreams standardStreams = new StandardStreams();
  private final CountDownLatch closed = new CountDownLatch(1);
  private boolean shown;

  /** {@code percent} is called on another thread. */
  CheckProgress(IntSupplier percent) {
    if (standardStreams.hasStatusLine()) {
      Threads.PROCESS.start("check-progress", () -> run(percent));
    }
  }

  private void run(IntSupplier percent) {
    try {
      long wait = SILENT_MILLIS;
      while (!closed.await(wait, TimeUnit.MILLISECONDS)) {
        draw(percent.getAsInt());
        wait = REDRAW_MILLIS;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void draw(int percent) {
    if (closed.getCount() > 0) {
      shown = true;
      standardStreams.status("checking the batch file: " + percent + "%");
    }
  }

  /** Removes the status line and waits for that, so that no later message lands on that line. */
  @Override
  public synchronized void close() {
    closed.countDown();
    if (shown) {
      standardStreams.status("");
      standardStreams.say(List.of()).join();
    }
  }
}
