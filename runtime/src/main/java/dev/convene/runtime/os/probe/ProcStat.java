package dev.convene.runtime.os.probe;

import java.time.Instant;
import java.util.Optional;

/** One reading of {@code /proc/PID/stat}. */
public record ProcStat(
    Instant time,
    String name,
    char state,
    int group,
    long cpuMicros,
    int priority,
    int threads,
    int processor) {
  /** The unit of times in {@code /proc}, whatever the kernel's own tick. */
  private static final int TICK_MICROS = 10_000;

  /** Reads it; the result is empty if the process has gone. */
  public static Optional<ProcStat> of(int pid) {
    String text = ProcFiles.read(pid + "/stat");
    Instant time = Instant.now();
    // The name may hold anything, brackets too. After it, the third field comes first.
    int close = text.lastIndexOf(')');
    String[] fields = ProcFiles.words(text.substring(close + 1));
    return fields.length < 37
        ? Optional.empty()
        : Optional.of(
            new ProcStat(
                time,
                text.substring(text.indexOf('(') + 1, close),
                fields[0].charAt(0),
                Integer.parseInt(fields[2]),
                TICK_MICROS * (Long.parseLong(fields[11]) + Long.parseLong(fields[12])),
                Integer.parseInt(fields[15]),
                Integer.parseInt(fields[17]),
                Integer.parseInt(fields[36])));
  }

  /** Whether a signal or a debugger has stopped it. */
  boolean isStopped() {
    return state == 'T' || state == 't';
  }

  public boolean isZombie() {
    return state == 'Z';
  }

  boolean isUninterruptible() {
    return state == 'D';
  }
}
