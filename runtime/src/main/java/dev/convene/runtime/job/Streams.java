package dev.convene.runtime.job;

/**
 * How the ranks' standard streams are connected.
 *
 * @param inheritStdin whether rank 0 reads this process's own descriptor 0
 * @param pty whether stdout is a terminal to the ranks, so that C's stdio writes each line at once
 */
public record Streams(boolean inheritStdin, boolean pty, Unfinished stdout, Unfinished stderr) {
  /** No input, and output in whole lines. */
  public static final Streams DETACHED =
      new Streams(false, false, Unfinished.HOLD, Unfinished.HOLD);

  /** What becomes of a line that has no newline yet. */
  public enum Unfinished {
    /** It is passed on at once, since no other rank's output can get into it. */
    PASS,
    /** It is passed on after a moment, since it may be a prompt. */
    SHOW,
    /** It waits for its end, since nobody sits at a prompt. */
    HOLD
  }

  public Unfinished unfinished(StreamName stream) {
    return stream == StreamName.STDOUT ? stdout : stderr;
  }
}
