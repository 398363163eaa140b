package dev.convene.runtime.os.probe;

import dev.convene.runtime.os.command.CommandOutput;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs the programs that read a rank's stack. */
final class StackTool {
  private StackTool() {}

  /** The lines of stdout and stderr. {@code deadline} is a value of {@link System#nanoTime}. */
  static List<String> run(long deadline, String... command) throws IOException {
    if (deadline - System.nanoTime() > 0) {
      CommandOutput tool = new CommandOutput(List.of(command), environment());
      Optional<CommandOutput.Ended> ended = tool.await(deadline);
      if (ended.isPresent()) {
        return ended.get().text().lines().toList();
      }
      // SIGTERM and not SIGKILL, so that the tool detaches and the rank continues.
      tool.process().toHandle().destroy();
      try (InputStream rest = tool.process().getInputStream()) {
        rest.transferTo(OutputStream.nullOutputStream());
      }
    }
    throw new IOException("there was not time for " + new File(command[0]).getName());
  }

  /** No tool may download debug information, or colour what is parsed here. */
  static Map<String, String> environment() {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.remove("DEBUGINFOD_URLS");
    variables.remove("CLICOLOR_FORCE");
    return variables;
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
