package dev.convene.runtime.job;

import org.jspecify.annotations.Nullable;

/**
 * How a process ended.
 *
 * @param signal the number of the one that killed it, or 0 if it exited
 */
public record Exit(int code, int signal) {
  public static Exit withCode(int code) {
    return new Exit(code, 0);
  }

  public static Exit bySignal(int signal) {
    return new Exit(0, signal);
  }

  /** The status as a shell reports it. */
  public int status() {
    return signal == 0 ? code : 128 + signal;
  }

  // A record's generated equals and hashCode take milliseconds to link, and every job uses these.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Exit that && code == that.code && signal == that.signal;
  }

  @Override
  public int hashCode() {
    return status();
  }

  @Override
  public String toString() {
    return signal == 0 ? "exited with code " + code : "was killed by " + Signal.nameOf(signal);
  }
}
