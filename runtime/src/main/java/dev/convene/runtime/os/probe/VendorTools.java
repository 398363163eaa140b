package dev.convene.runtime.os.probe;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs a GPU vendor's tool, for a limited time. */
final class VendorTools {
  /** The tool has ended with an error. */
  static final class ExitException extends IOException {
    private static final long serialVersionUID = 1;

    ExitException(String message) {
      super(message);
    }
  }

  private static final int KILL_MILLIS = 250;

  private final Duration limit;

  /** A tool that waits in a driver outlives SIGKILL, and top would add one at each refresh. */
  private final Set<Process> killed = ConcurrentHashMap.newKeySet();

  VendorTools(Duration limit) {
    this.limit = limit;
  }

  /**
   * Runs a tool once for each list of arguments, side by side, and returns the outputs. There are
   * none if the tool is not on the PATH of the environment.
   */
  List<String> run(String name, List<List<String>> calls, Map<String, String> environment)
      throws IOException {
    Optional<File> tool =
        CommandOutput.findAll(name, environment.getOrDefault("PATH", ""))
            .filter(File::isAbsolute)
            .findFirst();
    if (tool.isEmpty()) {
      return List.of();
    }
    killed.removeIf(process -> !process.isAlive());
    if (!killed.isEmpty()) {
      throw new IOException("an earlier " + name + " still hangs");
    }
    long deadline = System.nanoTime() + limit.toNanos();
    List<CommandOutput> started = new ArrayList<>();
    try {
      for (List<String> arguments : calls) {
        List<String> command =
            Stream.concat(Stream.of(tool.get().getPath()), arguments.stream()).toList();
        started.add(new CommandOutput(command, environment));
      }
      List<String> outputs = new ArrayList<>();
      for (CommandOutput call : started) {
        outputs.add(output(name, call, deadline));
      }
      return outputs;
    } finally {
      started.stream().map(CommandOutput::process).filter(Process::isAlive).forEach(this::kill);
    }
  }

  private void kill(Process process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process
        .destroyForcibly()
        .onExit()
        .completeOnTimeout(process, KILL_MILLIS, TimeUnit.MILLISECONDS)
        .join();
    killed.add(process);
  }

  private String output(String name, CommandOutput call, long deadline) throws IOException {
    CommandOutput.Ended ended =
        call.await(deadline)
            .orElseThrow(
                () -> new IOException(name + " has not answered in " + limit.toSeconds() + " s"));
    String text = ended.text().strip();
    if (ended.code() != 0) {
      String first = RawText.printable(text.lines().findFirst().orElse(""));
      throw new ExitException(name + " exited with code " + ended.code() + ": " + first);
    }
    return text;
  }
}
