package dev.convene.runtime.core.head;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The signals that the user or the scheduler has sent to a job, after which it gets no restart. */
final class SentSignals {
  /** Schedulers warn with these before a time limit. No fault raises them. */
  private static final List<Signal> WARNINGS = List.of(Signal.USR1, Signal.USR2);

  /** No program ends itself for these. */
  private static final List<Signal> HARMLESS =
      List.of(Signal.STOP, Signal.TSTP, Signal.CONT, Signal.WINCH);

  /** How long a program may take to save its state after a signal, before it exits. */
  private static final Duration REACTION = Duration.ofMinutes(10);

  /** When each was last sent, in microseconds. */
  private final Map<Signal, Long> times = new EnumMap<>(Signal.class);

  void add(Signal signal, long micros) {
    if (!HARMLESS.contains(signal)) {
      times.put(signal, micros);
    }
  }

  /**
   * The signal that may have caused a failure at this time: one that has killed the rank, or after
   * which the rank has soon ended by itself. A crash, a hang or a lost host has another cause.
   */
  Optional<Signal> causeOf(Failure failure, long micros) {
    int killer = failure instanceof Failure.Exited exited ? exited.exit().signal() : 0;
    if (killer != 0) {
      return Stream.concat(times.keySet().stream(), WARNINGS.stream())
          .filter(signal -> signal.number() == killer)
          .findFirst();
    } else if (!(failure instanceof Failure.OfRank)) {
      return Optional.empty();
    }
    return times.entrySet().stream()
        .filter(sent -> micros - sent.getValue() < REACTION.toNanos() / 1000)
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey);
  }
}
