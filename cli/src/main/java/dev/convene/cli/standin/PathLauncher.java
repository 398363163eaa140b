package dev.convene.cli.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Dialect;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code mpirun}, or else the {@code mpiexec}, that the caller's PATH leads to. */
record PathLauncher(String path) {
  private static final String ADVICE = "; give --dialect openmpi4, openmpi5, mpich or intel";
  private static final Pattern OPEN_MPI = Pattern.compile("\\((?:Open MPI|OpenRTE)\\) (\\d{1,9})");
  private static final int MAX_SECONDS = 30;
  private static final int MAX_OUTPUT = 32 << 10;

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
    ProcessBuilder builder =
        new ProcessBuilder(path, "--version")
            .redirectErrorStream(true)
            .redirectInput(new File("/dev/null"));
    // The launcher may need LD_LIBRARY_PATH, which this JVM does not have.
    builder.environment().putAll(caller.environment());
    try {
      Process process = builder.start();
      try {
        // The pipe holds the few lines of a version, so the launcher can end before they are read.
        if (!process.waitFor(MAX_SECONDS, TimeUnit.SECONDS)) {
          throw unknown("its --version did not end within " + MAX_SECONDS + " s");
        }
        return new String(process.getInputStream().readNBytes(MAX_OUTPUT), UTF_8);
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException | InterruptedException e) {
      throw unknown(String.valueOf(e.getMessage()));
    }
  }

  private JobException unknown(String why) {
    return new JobException(
        "cannot tell which launcher " + RawText.quoted(path) + " is: " + why + ADVICE);
  }
}
