package dev.convene.cli.standin;

import dev.convene.cli.launch.StarterOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Serves an MPICH program that was started with no launcher. At its first spawn, such a singleton
 * runs {@code mpiexec [-v] -pmi_args PORT INTERFACE KEY PID}, and waits for a connection on PORT.
 * Convene then runs a job whose only rank is a {@link SingletonRelay}.
 */
public final class Singleton {
  private static final String FLAG = "-pmi_args";

  /** How long a singleton that has aborted the job may take to exit with its own code. */
  private static final int GRACE_SECONDS = 2;

  /** Runs a command line, and returns its status. */
  public interface Launcher {
    int run(CommandLine line) throws JobException;
  }

  private Singleton() {}

  public static boolean isCalling(List<String> words) {
    int index = words.indexOf(FLAG);
    return index == 0 || (index == 1 && words.getFirst().equals("-v"));
  }

  public static int serve(Caller caller, Launcher launcher) throws JobException {
    int index = caller.arguments().indexOf(FLAG);
    List<String> values = caller.arguments().subList(index + 1, caller.arguments().size());
    int port = values.size() == 4 ? Ranges.number(values.getFirst()) : -1;
    if (port < 1 || port > 65535) {
      throw new JobException(
          FLAG + " needs PORT INTERFACE KEY PID, as an MPICH program gives them");
    }
    ProcessHandle singleton =
        selfOrAncestor(Ranges.number(values.getLast()))
            .flatMap(ProcessHandle::parent)
            .orElseThrow(() -> new JobException(FLAG + " needs the PID of this command"));
    List<String> words = new ArrayList<>(caller.arguments().subList(0, index));
    words.addAll(List.of("--dialect", "mpich", "--stdin", "none", "-n", "1"));
    words.addAll(
        List.of(StarterOptions.launcher(), SingletonRelay.FLAG, values.getFirst(), caller.host()));
    int status = -1;
    try {
      status = launcher.run(CommandLine.parse(caller, words));
      return status;
    } finally {
      if (status != 0) {
        end(singleton);
      }
    }
  }

  /** The singleton would wait for ever, for its connection or for children that are gone. */
  private static void end(ProcessHandle singleton) {
    singleton.onExit().completeOnTimeout(singleton, GRACE_SECONDS, TimeUnit.SECONDS).join();
    singleton.destroy();
  }

  /** PID is that of the singleton's child: this process, or a site's wrapper script around it. */
  private static Optional<ProcessHandle> selfOrAncestor(int pid) {
    Optional<ProcessHandle> process = Optional.of(ProcessHandle.current());
    while (process.isPresent() && process.get().pid() != pid) {
      process = process.get().parent();
    }
    return process;
  }
}
