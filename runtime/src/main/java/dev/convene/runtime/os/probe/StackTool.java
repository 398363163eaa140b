package dev.convene.runtime.os.probe;

import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Finds and runs the programs that read a rank's stack. */
final class StackTool {
  private StackTool() {}

  /** The program's file on this process's {@code PATH}. */
  static Optional<File> find(String program) {
    return find(program, requireNonNullElse(System.getenv("PATH"), "/usr/bin"));
  }

  static Optional<File> find(String program, String path) {
    return Stream.of(path.split(":", -1))
        .map(folder -> new File(folder, program))
        .filter(file -> file.isFile() && file.canExecute())
        .findFirst();
  }

  /** The lines of stdout and stderr. {@code deadline} is a value of {@link System#nanoTime}. */
  static List<String> run(long deadline, String... command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectInput(new File("/dev/null"));
    // No tool may download debug information, or colour what is parsed here.
    builder.environment().remove("DEBUGINFOD_URLS");
    builder.environment().remove("CLICOLOR_FORCE");
    long left = deadline - System.nanoTime();
    if (left > 0) {
      Process process = builder.start();
      CompletableFuture<Boolean> inTime =
          process
              .onExit()
              .thenApply(ended -> true)
              .completeOnTimeout(false, left, TimeUnit.NANOSECONDS);
      // SIGTERM and not SIGKILL, so that the tool detaches and the rank continues.
      var _ = inTime.thenRun(process.toHandle()::destroy);
      try (InputStream output = process.getInputStream()) {
        List<String> lines = RawText.decode(output.readAllBytes()).lines().toList();
        if (inTime.join()) {
          return lines;
        }
      }
    }
    throw new IOException("there was not time for " + new File(command[0]).getName());
  }

  /** Whether a tool's output says that Linux refused it access to the process. */
  static boolean wasRefused(String said) {
    return said.contains("not permitted") || said.contains("denied") || said.contains("Denied");
  }

  /** Linux has refused a tool access to a process. */
  static final class RefusedException extends IOException {
    private static final long serialVersionUID = 1;

    RefusedException() {
      super("Linux does not let a debugger attach");
    }
  }
}
