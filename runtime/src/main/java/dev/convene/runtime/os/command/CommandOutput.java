package dev.convene.runtime.os.command;

import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs a command for its output. Every wait has a limit, and none is for the end of the output,
 * which a child of the command may keep open.
 */
public final class CommandOutput {
  private static final int MAX_BYTES = 64 << 20;
  private static final int LIMIT_SECONDS = 30;

  /** How often the pipe is emptied while the command runs. Its exit ends the wait at once. */
  private static final long READ_NANOS = 10_000_000;

  /** How a command has exited, with its stdout and stderr. */
  public record Ended(String name, int code, String text) {
    public IOException failure() {
      String last = RawText.printable(text.substring(text.lastIndexOf('\n') + 1));
      return new IOException(name + " exited with code " + code + ": " + last);
    }
  }

  private final String name;
  private final Process process;

  /** Starts the command. Its caller must end it if {@link #await} gives nothing. */
  public CommandOutput(List<String> command, Map<String, String> environment) throws IOException {
    name = command.getFirst();
    process =
        start(
            builder(command, environment)
                .redirectErrorStream(true)
                .redirectInput(new File("/dev/null")));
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

  /** Runs the command to its end, or kills it at the usual limit. */
  public static Ended run(List<String> command, Map<String, String> environment)
      throws IOException {
    CommandOutput output = new CommandOutput(command, environment);
    Optional<Ended> ended =
        output.await(System.nanoTime() + TimeUnit.SECONDS.toNanos(LIMIT_SECONDS));
    if (ended.isEmpty()) {
      output.process.destroyForcibly();
      throw new IOException(output.name + " has not answered in " + LIMIT_SECONDS + " s");
    }
    return ended.get();
  }

  /** Empty if the command still runs at the deadline, a value of {@link System#nanoTime}. */
  public Optional<Ended> await(long deadline) throws IOException {
    ByteWriter output = new ByteWriter();
    InputStream in = process.getInputStream();
    try {
      boolean exited;
      do {
        exited =
            process.waitFor(
                Math.min(READ_NANOS, deadline - System.nanoTime()), TimeUnit.NANOSECONDS);
        output.bytes(in.readNBytes(Math.min(in.available(), MAX_BYTES - output.size())));
      } while (!exited && deadline - System.nanoTime() > 0);
      return exited
          ? Optional.of(
              new Ended(
                  name, process.exitValue(), RawText.decode(output.toArray()).stripTrailing()))
          : Optional.empty();
    } catch (InterruptedException e) {
      process.destroyForcibly();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(name + " was interrupted");
    }
  }

  public Process process() {
    return process;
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
      String program = builder.command().getFirst();
      // The cause has the error of exec alone, without the program's name.
      String why =
          program.contains("/")
              ? ": " + requireNonNullElse(e.getCause(), e).getMessage()
              : "; is it on PATH?";
      throw new IOException("cannot run " + program + why.stripTrailing(), e);
    }
  }

  /** The program's file on this process's {@code PATH}. */
  public static Optional<File> find(String program) {
    return findAll(program, requireNonNullElse(System.getenv("PATH"), "/usr/bin")).findFirst();
  }

  /** The files of that name which can be run, in the order of a search path. */
  public static Stream<File> findAll(String program, String path) {
    return Stream.of(path.split(":", -1))
        .map(folder -> new File(folder, program))
        .filter(file -> file.isFile() && file.canExecute());
  }
}
