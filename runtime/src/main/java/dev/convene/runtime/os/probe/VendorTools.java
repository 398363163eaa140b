package dev.convene.runtime.os.probe;

import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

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
    Optional<String> tool = find(name, environment.getOrDefault("PATH", ""));
    if (tool.isEmpty()) {
      return List.of();
    }
    killed.removeIf(process -> !process.isAlive());
    if (!killed.isEmpty()) {
      throw new IOException("an earlier " + name + " still hangs");
    }
    long deadline = System.nanoTime() + limit.toNanos();
    List<Process> processes = new ArrayList<>();
    try {
      for (List<String> arguments : calls) {
        ProcessBuilder builder = new ProcessBuilder(tool.get()).redirectErrorStream(true);
        builder.command().addAll(arguments);
        builder.environment().clear();
        builder.environment().putAll(environment);
        processes.add(builder.redirectInput(new File("/dev/null")).start());
      }
      List<String> outputs = new ArrayList<>();
      for (Process process : processes) {
        outputs.add(output(name, process, deadline));
      }
      return outputs;
    } finally {
      processes.stream().filter(Process::isAlive).forEach(this::kill);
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

  /** The few lines of a tool fit into the pipe, so they are read when it has ended. */
  private String output(String name, Process process, long deadline) throws IOException {
    try {
      if (!process.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
        throw new IOException(name + " has not answered in " + limit.toSeconds() + " s");
      }
    } catch (InterruptedException e) {
      throw new IOException(name + " was interrupted", e);
    }
    InputStream in = process.getInputStream();
    String text = RawText.decode(in.readNBytes(in.available())).strip();
    if (process.exitValue() != 0) {
      String first = RawText.printable(text.lines().findFirst().orElse(""));
      throw new ExitException(name + " exited with code " + process.exitValue() + ": " + first);
    }
    return text;
  }

  private static Optional<String> find(String name, String path) {
    for (String directory : path.split(":", -1)) {
      File file = new File(directory, name);
      if (directory.startsWith("/") && file.isFile() && file.canExecute()) {
        return Optional.of(file.getPath());
      }
    }
    return Optional.empty();
  }
}
