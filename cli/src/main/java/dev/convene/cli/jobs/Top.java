package dev.convene.cli.jobs;

import static java.util.stream.Collectors.joining;

import dev.convene.cli.format.Table;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.os.FullScreen;
import dev.convene.runtime.os.Signals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * The full-screen view of {@code convene top}. It never blocks on the job, which may not answer.
 */
final class Top {
  private static final Executor LATER = CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS);

  /** How soon a key, a signal, a sample or a new size is noticed. */
  private static final Duration TICK = Duration.ofMillis(100);

  private static final FullScreen.Size UNDRAWN = new FullScreen.Size(0, 0);

  private enum Ending {
    QUIT,
    SUSPENDED,
    JOB_ENDED
  }

  private final FoundJob job;
  private final CommandSignals termination = new CommandSignals((cause, signal) -> {});
  private volatile boolean suspended;
  private Inspection before;
  private Inspection after;

  private Top(FoundJob job, Inspection before, Inspection after) {
    this.job = job;
    this.before = before;
    this.after = after;
  }

  /** Shows the job, starting from two samples. Returns whether it stopped because the job ended. */
  static boolean follow(FoundJob job, Inspection first, Inspection second) throws JobException {
    Top top = new Top(job, first, second);
    top.termination.install();
    Ending ending = top.fillScreen();
    for (; ending == Ending.SUSPENDED; ending = top.fillScreen()) {
      Signals.raiseDefault(Signal.TSTP);
    }
    top.termination.reraise();
    return ending == Ending.JOB_ENDED;
  }

  private Ending fillScreen() throws JobException {
    suspended = false;
    Signals.handle(Signal.TSTP, () -> suspended = true);
    try (FullScreen screen = new FullScreen()) {
      // Switch to the alternate screen, with no cursor and no wrapping.
      StandardStreams.print("\033[?1049h\033[?25l\033[?7l");
      try {
        return refresh(screen);
      } finally {
        StandardStreams.print("\033[?7h\033[?25h\033[?1049l");
      }
    }
  }

  private Ending refresh(FullScreen screen) throws JobException {
    CompletableFuture<Inspection> next = sampleLater();
    FullScreen.Size drawn = UNDRAWN;
    while (!after.ranks().isEmpty()) {
      if (!screen.size().equals(drawn)) {
        drawn = screen.size();
        draw(drawn);
      }
      if (screen.key(TICK) == 'q' || termination.received()) {
        return Ending.QUIT;
      } else if (suspended) {
        return Ending.SUSPENDED;
      } else if (next.isDone()) {
        before = after;
        after = next.join();
        next = sampleLater();
        drawn = UNDRAWN;
      }
    }
    return Ending.JOB_ENDED;
  }

  private CompletableFuture<Inspection> sampleLater() {
    return CompletableFuture.supplyAsync(InspectRequest.Samples::new, LATER)
        .thenCompose(job::send)
        .exceptionally(ended -> Inspection.EMPTY);
  }

  private void draw(FullScreen.Size size) throws JobException {
    List<String> lines = new ArrayList<>(after.problems());
    TextListing.statsText(job.id(), JobStats.between(before, after)).lines().forEach(lines::add);
    List<String> shown = new ArrayList<>(lines.subList(0, Math.min(lines.size(), size.rows() - 1)));
    shown.add(
        (shown.size() < lines.size()
                ? Table.count(lines.size() - shown.size(), "more line") + ", which --once prints; "
                : "")
            + "q quits");
    String text =
        shown.stream()
            .map(line -> "\033[K" + line.substring(0, Math.min(line.length(), size.columns())))
            .collect(joining("\r\n"));
    StandardStreams.print("\033[H" + text + "\033[J");
  }
}
