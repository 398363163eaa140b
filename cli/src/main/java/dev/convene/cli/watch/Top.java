package dev.convene.cli.watch;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.show.Table;
import dev.convene.runtime.Interrupts;
import dev.convene.runtime.console.Desk;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.linux.Screen;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** {@code convene top}: a job's readings, once or live. */
final class Top {
  private static final Duration FIRST_INTERVAL = Duration.ofMillis(500);
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  /** How soon a key, a signal or a new size is noticed. */
  private static final Duration TICK = Duration.ofMillis(100);

  private Top() {}

  static void run(Sighting job, boolean json, boolean once) throws JobException {
    Survey first = job.survey(new Errand.Samples());
    LockSupport.parkNanos(FIRST_INTERVAL.toNanos());
    Readings readings = new Readings(job.id(), first, job.survey(new Errand.Samples()));
    if (json || once || !Screen.isAvailable()) {
      Desk.print(
          json ? readings.json() : RawText.encode(String.join("\n", readings.lines()) + "\n"));
      return;
    }
    Interrupts interrupts = new Interrupts((cause, signal) -> {});
    interrupts.take();
    try (Screen screen = new Screen()) {
      // The other screen, with no cursor and no wrapping.
      Desk.print(RawText.encode("\033[?1049h\033[?25l\033[?7l"));
      try {
        follow(job, readings, screen, interrupts);
      } finally {
        Desk.print(RawText.encode("\033[?7h\033[?25h\033[?1049l"));
      }
    }
    interrupts.succumb();
  }

  private static void follow(Sighting job, Readings first, Screen screen, Interrupts interrupts)
      throws JobException {
    for (Readings readings = first;
        !readings.after().ranks().isEmpty();
        readings = new Readings(job.id(), readings.after(), next(job))) {
      List<String> lines = readings.lines();
      Screen.Size drawn = null;
      for (long tick = 0; tick < INTERVAL.dividedBy(TICK); tick++) {
        if (!screen.size().equals(drawn)) {
          drawn = screen.size();
          draw(lines, drawn);
        }
        if (screen.key(TICK) == 'q' || interrupts.came()) {
          return;
        }
      }
    }
  }

  /** A job that has ended has nothing to show, which is no error here. */
  private static Survey next(Sighting job) {
    try {
      return job.survey(new Errand.Samples());
    } catch (JobException ended) {
      return Survey.EMPTY;
    }
  }

  private static void draw(List<String> lines, Screen.Size size) throws JobException {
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
