package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Runs a command, such as a scheduler's, for its output. It blocks, for a limited time. */
public final class CommandOutput {
  private static final int MAX_BYTES = 64 << 20;
  private static final int LIMIT_SECONDS = 30;

  private CommandOutput() {}

  /** How a command has exited, with its stdout and stderr. */
  record Ended(String name, int code, String text) {
    IOException failure() {
      String last = RawText.printable(text.substring(text.lastIndexOf('\n') + 1));
      return new IOException(name + " exited with code " + code + ": " + last);
    }
  }

  /** The command's stdout and stderr. If it fails, the exception has its last line. */
  public static String of(List<String> command, Map<String, String> environment)
      throws IOException {
    Ended ended = run(command, environment);
    if (ended.code != 0) {
      throw ended.failure();
    }
    return ended.text;
  }

  static Ended run(List<String> command, Map<String, String> environment) throws IOException {
    String name = command.getFirst();
    // A worker's stall is then reported under this name.
    var _ = WorkerThreads.path(name);
    Process process =
        start(
            builder(command, environment)
                .redirectErrorStream(true)
                .redirectInput(new File("/dev/null")));
    CompletableFuture<String> output = new CompletableFuture<>();
    Threads.PROCESS.start(name, () -> output.complete(read(process)));
    if (process
        .onExit()
        .completeOnTimeout(process, LIMIT_SECONDS, TimeUnit.SECONDS)
        .join()
        .isAlive()) {
      process.destroyForcibly();
      throw new IOException(name + " has not answered in " + LIMIT_SECONDS + " s");
    }
    return new Ended(name, process.exitValue(), output.join().stripTrailing());
  }

  /** The command gets the caller's variables, since this process has dropped LD_LIBRARY_PATH. */
  public static ProcessBuilder builder(List<String> command, Map<String, String> environment) {
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().putAll(environment);
    return builder;
  }

  public static Process start(ProcessBuilder builder) throws IOException {
    try {
      return builder.start();
    } catch (IOException e) {
      throw new IOException("cannot run " + builder.command().getFirst() + "; is it on PATH?", e);
    }
  }

  private static String read(Process process) {
    try (InputStream output = process.getInputStream()) {
      return RawText.decode(output.readNBytes(MAX_BYTES));
    } catch (IOException killed) {
      return "";
    }
  }
}
