package dev.convene.runtime.os.probe;

import java.time.Instant;
import java.util.Optional;

/** What /proc/PID/stat said of a process at one time. */
record ProcStat(
    Instant time,
    String name,
    char state,
    long cpuMicros,
    int priority,
    int threads,
    int processor) {
  /** The unit of times in {@code /proc}, whatever the kernel's own tick. */
  private static final int TICK_MICROS = 10_000;

  /** It is empty if the process has gone. */
  static Optional<ProcStat> of(int pid) {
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
                TICK_MICROS * (Long.parseLong(fields[11]) + Long.parseLong(fields[12])),
                Integer.parseInt(fields[15]),
                Integer.parseInt(fields[17]),
                Integer.parseInt(fields[36])));
  }

  /** By a signal, or by a debugger. */
  boolean isStopped() {
    return state == 'T' || state == 't';
  }

  boolean isUninterruptible() {
    return state == 'D';
  }
}
