package dev.convene.runtime.node;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * What a Node tells the Head about one job. Notices come in small bursts, so that none floods the
 * user.
 */
final class Reports {
  private static final int BURST = 8;
  private static final Duration BURST_INTERVAL = Duration.ofSeconds(10);

  private final int job;
  private final Clock clock;
  private final Consumer<Message.Up> head;
  private Clock.Timer burstEnd = Clock.Timer.NONE;
  private int noticesInBurst;

  Reports(int job, Clock clock, Consumer<Message.Up> head) {
    this.job = job;
    this.clock = clock;
    this.head = head;
  }

  void wrote(Output output) {
    head.accept(new Message.Wrote(job, output));
  }

  void exited(int rank, Exit exit) {
    head.accept(new Message.Exited(job, rank, exit));
  }

  void failed(Failure failure) {
    head.accept(new Message.Failed(job, failure));
  }

  void finished(List<String> lastWords) {
    endBurst();
    head.accept(new Message.Finished(job, lastWords));
  }

  void detail(String text) {
    head.accept(new Message.Notice(job, false, text));
  }

  void notice(String text) {
    if (noticesInBurst++ == 0) {
      burstEnd = clock.after(BURST_INTERVAL, this::endBurst);
    }
    if (noticesInBurst <= BURST) {
      head.accept(new Message.Notice(job, true, text));
    }
  }

  private void endBurst() {
    burstEnd.cancel();
    if (noticesInBurst > BURST) {
      head.accept(
          new Message.Notice(job, true, "left out " + (noticesInBurst - BURST) + " more notices"));
    }
    noticesInBurst = 0;
  }
}
