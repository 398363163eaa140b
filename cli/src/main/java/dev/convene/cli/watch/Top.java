package dev.convene.cli.watch;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.show.Table;
import dev.convene.runtime.Interrupts;
import dev.convene.runtime.console.Desk;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.linux.Screen;
import dev.convene.runtime.linux.Signals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A job's readings, live in a terminal. It never waits for the job, which may not answer. */
final class Top {
  private static final Executor LATER = CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS);

  /** How soon a key, a signal, a sample or a new size is noticed. */
  private static final Duration TICK = Duration.ofMillis(100);

  private static final Screen.Size UNDRAWN = new Screen.Size(0, 0);

  private enum Leave {
    QUIT,
    SUSPENDED,
    JOB_ENDED
  }

  private final Sighting job;
  private final Interrupts interrupts = new Interrupts((cause, signal) -> {});
  private volatile boolean suspended;
  private Survey before;
  private Survey after;

  private Top(Sighting job, Survey before, Survey after) {
    this.job = job;
    this.before = before;
    this.after = after;
  }

  /** Goes on from two samples, and returns whether it was the job's end that stopped it. */
  static boolean follow(Sighting job, Survey first, Survey second) throws JobException {
    Top top = new Top(job, first, second);
    top.interrupts.take();
    Leave leave = top.fillScreen();
    for (; leave == Leave.SUSPENDED; leave = top.fillScreen()) {
      Signals.suffer(Signal.TSTP);
    }
    top.interrupts.succumb();
    return leave == Leave.JOB_ENDED;
  }

  private Leave fillScreen() throws JobException {
    suspended = false;
    Signals.handle(Signal.TSTP, () -> suspended = true);
    try (Screen screen = new Screen()) {
      // The other screen, with no cursor and no wrapping.
      Desk.print(RawText.encode("\033[?1049h\033[?25l\033[?7l"));
      try {
        return refresh(screen);
      } finally {
        Desk.print(RawText.encode("\033[?7h\033[?25h\033[?1049l"));
      }
    }
  }

  private Leave refresh(Screen screen) throws JobException {
    CompletableFuture<Survey> next = sampleLater();
    Screen.Size drawn = UNDRAWN;
    while (!after.ranks().isEmpty()) {
      if (!screen.size().equals(drawn)) {
        drawn = screen.size();
        draw(drawn);
      }
      if (screen.key(TICK) == 'q' || interrupts.came()) {
        return Leave.QUIT;
      } else if (suspended) {
        return Leave.SUSPENDED;
      } else if (next.isDone()) {
        before = after;
        after = next.join();
        next = sampleLater();
        drawn = UNDRAWN;
      }
    }
    return Leave.JOB_ENDED;
  }

  private CompletableFuture<Survey> sampleLater() {
    return CompletableFuture.supplyAsync(Errand.Samples::new, LATER)
        .thenCompose(job::ask)
        .exceptionally(ended -> Survey.EMPTY);
  }

  private void draw(Screen.Size size) throws JobException {
    List<String> lines =
        Stream.concat(
                after.problems().stream(),
                TextListing.page(job.id(), Readings.between(before, after)).lines())
            .toList();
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
    Desk.print(RawText.encode("\033[H" + text + "\033[J"));
  }
}
