package dev.convene.cli.standin;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Dialect;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code mpirun}, or else the {@code mpiexec}, that the caller's PATH leads to. */
record PathLauncher(String path) {
  private static final String ADVICE = "; give --dialect openmpi4, openmpi5, mpich or intel";
  private static final Pattern OPEN_MPI = Pattern.compile("\\((?:Open MPI|OpenRTE)\\) (\\d{1,9})");

  static Optional<PathLauncher> find(Caller caller) {
    for (String name : List.of("mpirun", "mpiexec")) {
      for (String folder : caller.environment().getOrDefault("PATH", "").split(":", -1)) {
        File file = new File(caller.resolve(folder), name);
        if (file.isFile() && file.canExecute()) {
          return Optional.of(new PathLauncher(file.getPath()));
        }
      }
    }
    return Optional.empty();
  }

  static JobException missing() {
    return new JobException(
        "there is no mpirun or mpiexec on PATH to take the dialect from" + ADVICE);
  }

  /** Asks the launcher for its version. */
  Dialect dialect(Caller caller) throws JobException {
    String version = version(caller);
    Matcher openMpi = OPEN_MPI.matcher(version);
    if (openMpi.find()) {
      return Integer.parseInt(openMpi.group(1)) < 5 ? Dialect.OPENMPI4 : Dialect.OPENMPI5;
    } else if (version.contains("Intel(R) MPI")) {
      return Dialect.INTEL;
    } else if (version.contains("HYDRA")) {
      return Dialect.MPICH;
    }
    throw unknown("it says " + RawText.quoted(version.strip().lines().findFirst().orElse("")));
  }

  private String version(Caller caller) throws JobException {
    try {
      return CommandOutput.run(List.of(path, "--version"), caller.environment()).text();
    } catch (IOException e) {
      throw unknown(String.valueOf(e.getMessage()));
    }
  }

  private JobException unknown(String why) {
    return new JobException(
        "cannot tell which launcher " + RawText.quoted(path) + " is: " + why + ADVICE);
  }
}
