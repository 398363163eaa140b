package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.probe.ProcFiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The file descriptors of one child process. They are made before the spawn, so that running out of
 * them leaves no process behind.
 *
 * @param stdin a pipe; or /dev/null, with no write end; or neither end if the child inherits stdin
 * @param socket a pair whose write end is the child's; or neither end
 */
record ChildPipes(
    Descriptors.Ends stdin,
    Descriptors.Ends stdout,
    Descriptors.Ends stderr,
    Descriptors.Ends lifeline,
    Descriptors.Ends socket) {
  private static final int NONE = -1;
  private static final int F_GETOWN = Libc.constant("F_GETOWN");

  /** An inherited stdin is that of the process {@code stdinOwner}, or with 0 this process's own. */
  static ChildPipes open(boolean pty, Processes.Input input, int stdinOwner, boolean socket)
      throws JobException {
    List<Descriptors.Ends> made = new ArrayList<>();
    try {
      made.add(
          input == Processes.Input.PIPE
              ? Descriptors.pipe()
              : new Descriptors.Ends(
                  input == Processes.Input.INHERITED ? stdinOf(stdinOwner) : openDevNull(), NONE));
      // A machine has only a few thousand ptys. When they run out, stdout is a pipe.
      made.add(
          (pty ? rawTerminal() : Optional.<Descriptors.Ends>empty()).orElseGet(Descriptors::pipe));
      made.add(Descriptors.pipe());
      made.add(Descriptors.pipe());
      made.add(socket ? Descriptors.socketPair() : new Descriptors.Ends(NONE, NONE));
    } catch (SystemException e) {
      made.forEach(ChildPipes::close);
      throw new JobException("cannot make a rank's streams: " + e.getMessage());
    }
    return new ChildPipes(made.get(0), made.get(1), made.get(2), made.get(3), made.get(4));
  }

  private static int stdinOf(int pid) {
    if (pid == 0) {
      return NONE;
    }
    // Without O_NONBLOCK, the call would wait for a writer to a pipe.
    int descriptor =
        Descriptors.open(
            "/proc/" + pid + "/fd/0", Descriptors.O_RDONLY | Descriptors.O_NONBLOCK, 0);
    Libc.fcntl(Libc.must("opening the caller's stdin", descriptor), Libc.constant("F_SETFL"), 0);
    Libc.seek(descriptor, ProcFiles.stdinOffset(pid));
    return descriptor;
  }

  /** The child's file descriptors and those that it keeps, as {@link Spawn#start} takes them. */
  int[] forChild(boolean mergedOutput, int[] kept) {
    int[] own = {
      stdin.read(),
      stdout.write(),
      (mergedOutput ? stdout : stderr).write(),
      lifeline.read(),
      lifeline.write(),
      socket.write(),
      socketNumber(kept)
    };
    boolean hasSocket = socket.write() != NONE;
    int[] all = Arrays.copyOf(own, own.length + kept.length + (hasSocket ? 1 : 0));
    System.arraycopy(kept, 0, all, own.length, kept.length);
    if (hasSocket) {
      all[all.length - 1] = socket.write();
      Arrays.sort(all, own.length, all.length);
    }
    return all;
  }

  /**
   * The socket's number in the child: the lowest that is free there. A high one could be over the
   * child's limit, and a POSIX shell can name only those up to 9.
   */
  private static int socketNumber(int[] kept) {
    int number = 3;
    for (int taken : kept) {
      number += taken == number ? 1 : 0;
    }
    return number;
  }

  /**
   * The process group that the child has tied to its lifeline. It is 0 before, and once it is gone.
   */
  int group() {
    return Math.max(0, Libc.fcntl(lifeline.read(), F_GETOWN, 0));
  }

  /** Closes the ends that only the child uses. */
  void closeChildEnds() {
    Descriptors.close(stdin.read());
    Descriptors.close(stdout.write());
    Descriptors.close(stderr.write());
    Descriptors.close(socket.write());
  }

  void close() {
    List.of(stdin, stdout, stderr, lifeline, socket).forEach(ChildPipes::close);
  }

  static void close(Descriptors.Ends ends) {
    Descriptors.close(ends.read());
    Descriptors.close(ends.write());
  }

  private static int openDevNull() {
    return Libc.must("opening /dev/null", Descriptors.open("/dev/null", Descriptors.O_RDONLY, 0));
  }

  /** A pty in raw mode, with the window size of Convene's own terminal if there is one. */
  private static Optional<Descriptors.Ends> rawTerminal() {
    int[] ends = new int[2];
    return Libc.openRawPty(1, ends) < 0
        ? Optional.empty()
        : Optional.of(new Descriptors.Ends(ends[0], ends[1]));
  }
}
