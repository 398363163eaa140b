package dev.convene.runtime.os;

import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The pipes of one child process. They are made before the spawn, so that running out of file
 * descriptors leaves no process behind.
 */
record ChildPipes(
    Descriptors.Ends stdout,
    Descriptors.Ends stderr,
    Descriptors.Ends lifeline,
    Optional<Descriptors.Ends> stdin) {
  static ChildPipes open(boolean pty, boolean input) throws JobException {
    List<Descriptors.Ends> made = new ArrayList<>();
    try {
      // A machine has only a few thousand ptys. When they run out, stdout is a pipe.
      made.add(
          (pty ? rawTerminal() : Optional.<Descriptors.Ends>empty()).orElseGet(Descriptors::pipe));
      made.add(Descriptors.pipe());
      made.add(Descriptors.pipe());
      if (input) {
        made.add(Descriptors.pipe());
      }
    } catch (SystemException e) {
      made.forEach(ChildPipes::close);
      throw new JobException("cannot make a rank's streams: " + e.getMessage());
    }
    return new ChildPipes(
        made.get(0), made.get(1), made.get(2), input ? Optional.of(made.get(3)) : Optional.empty());
  }

  void close() {
    List.of(stdout, stderr, lifeline).forEach(ChildPipes::close);
    stdin.ifPresent(ChildPipes::close);
  }

  static void close(Descriptors.Ends ends) {
    Descriptors.close(ends.read());
    Descriptors.close(ends.write());
  }

  /** A pty in raw mode, with the window size of Convene's own terminal if there is one. */
  private static Optional<Descriptors.Ends> rawTerminal() {
    int[] ends = new int[2];
    return Libc.openRawPty(1, ends) < 0
        ? Optional.empty()
        : Optional.of(new Descriptors.Ends(ends[0], ends[1]));
  }
}
