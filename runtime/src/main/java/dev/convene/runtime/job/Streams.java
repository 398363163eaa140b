package dev.convene.runtime.job;

/**
 * How the ranks' standard streams are connected.
 *
 * @param pty whether stdout is a terminal to the ranks, so that C's stdio writes each line at once
 * @param merged whether a rank's stderr is its stdout
 */
public record Streams(
    Stdin stdin, boolean pty, boolean merged, Unfinished stdout, Unfinished stderr) {
  /** No input, and output in whole lines. */
  public static final Streams DETACHED =
      new Streams(Stdin.NONE, false, false, Unfinished.HOLD, Unfinished.HOLD);

  /** What becomes of a line that has no newline yet. */
  public enum Unfinished {
    /** It is passed on at once, since no other rank's output can get into it. */
    PASS,
    /** It is passed on after a moment, since it may be a prompt. */
    SHOW,
    /** It is held until its newline comes, since nobody is waiting at a prompt. */
    HOLD
  }

  public Unfinished unfinished(StreamName stream) {
    return stream == StreamName.STDOUT ? stdout : stderr;
  }

  public Streams stdin(Stdin readers) {
    return new Streams(readers, pty, merged, stdout, stderr);
  }
}
