package dev.convene.runtime.console;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.linux.Outlet;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * This process's stdout and stderr, and the thread that writes files. Any number of jobs may share
 * them.
 */
public final class Desk {
  private static final Scribe.Receipt UNHEEDED = new Scribe.Receipt(failure -> {}, () -> {});

  final Page stdout;
  final Page stderr;
  final Scribe files = new Scribe();
  final int fileMode;
  final AtomicInteger authors = new AtomicInteger();

  public Desk() {
    this(0);
  }

  /** For another process, whose umask holds for new files as well as this one's. */
  public Desk(int umask) {
    fileMode = 0666 & ~umask;
    Outlet out = Outlet.of(StreamName.STDOUT);
    Outlet err = Outlet.of(StreamName.STDERR);
    stdout = new Page(new Scribe(), out::write, out.isTerminal());
    // Two writers to one file would cut into each other's lines.
    stderr = err.isSameAs(out) ? stdout : new Page(new Scribe(), err::write, err.isTerminal());
  }

  /** Writes to stdout at once, for a command that runs no job. */
  public static void print(byte[] bytes) throws JobException {
    Outlet.of(StreamName.STDOUT).write(ByteBuffer.wrap(bytes));
  }

  /** Says these lines on stderr, and runs work when they are out. */
  public void say(List<String> lines, Runnable written) {
    stderr.say(lines, new Scribe.Receipt(failure -> {}, written));
  }

  /** Whether stderr is a terminal, and so can have a status line. */
  public boolean isWatched() {
    return stderr.isTerminal();
  }

  /**
   * Keeps a line under all else on that terminal, or if it is empty, none. It is cut at the edge.
   */
  public void status(String text) {
    stderr.status(text.isEmpty() ? "" : "\033[?7l" + text + "\033[?7h", UNHEEDED);
  }
}
