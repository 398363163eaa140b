package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.BlockingOutput;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * This process's stdout and stderr. Any number of jobs may share one instance. The static methods
 * are for commands that run no job, and they block.
 */
public final class StandardStreams {
  private static final OutputWriter.Completion IGNORE =
      new OutputWriter.Completion(failure -> {}, () -> {});

  final OutputFile stdout;
  final OutputFile stderr;

  final int fileMode;
  final AtomicInteger sources = new AtomicInteger();

  private final OutputWriter stdoutWriter = new OutputWriter();
  private final Optional<Consumer<String>> notices;

  /**
   * Whether a stall of stdout is worth a notice. A pipe or a terminal may rightly wait for long.
   */
  private final boolean stdoutIsOwnFile;

  public StandardStreams() {
    this(0, Optional.empty());
  }

  /**
   * New files get this umask, which is that of the job's submitter, as well as this process's.
   *
   * @param notices takes the place of stderr for what is said of files that stall
   */
  public StandardStreams(int umask, Optional<Consumer<String>> notices) {
    this.notices = notices;
    fileMode = 0666 & ~umask;
    BlockingOutput out = BlockingOutput.of(StreamName.STDOUT);
    BlockingOutput err = BlockingOutput.of(StreamName.STDERR);
    stdout = new OutputFile(stdoutWriter, out::write, out.isTerminal());
    // Two writers to one file would cut into each other's lines.
    stderr =
        err.isSameAs(out)
            ? stdout
            : new OutputFile(new OutputWriter(), err::write, err.isTerminal());
    stdoutIsOwnFile = !stderr.equals(stdout) && out.isRegularFile();
  }

  /**
   * Writes to stdout and waits, for a command that runs no job.
   *
   * @throws JobException with the status of SIGPIPE if the reader has gone, else with the cause
   */
  public static void print(byte[] bytes) throws JobException {
    BlockingOutput.of(StreamName.STDOUT).write(ByteBuffer.wrap(bytes));
  }

  public static void print(String text) throws JobException {
    print(RawText.encode(text));
  }

  /** Writes a message of Convene's to stderr and waits. Use {@link #say} while a job runs. */
  public static void sayNow(String message) {
    String text = OutputFile.prefixed(message.lines().toList());
    try {
      BlockingOutput.of(StreamName.STDERR).write(ByteBuffer.wrap(RawText.encode(text)));
    } catch (JobException expected) {
      // There is no other place to report that stderr has failed.
    } catch (LinkageError noSystemCalls) {
      System.err.print(text);
    }
  }

  /** Queues bytes for stdout. {@code text} produces them on the writer's thread. */
  public void write(Consumer<ByteWriter> text, OutputWriter.Completion completion) {
    stdout.write(text, completion);
  }

  /** Queues lines of Convene's own for stderr, and runs {@code written} after they are written. */
  public void say(List<String> lines, Runnable written) {
    stderr.say(lines, new OutputWriter.Completion(failure -> {}, written));
  }

  /** The same, with a future that completes when they are written. */
  public CompletableFuture<Boolean> say(List<String> lines) {
    CompletableFuture<Boolean> said = new CompletableFuture<>();
    say(lines, () -> said.complete(true));
    return said;
  }

  /** Says something of a file that stalls, without waiting until that is written. */
  public void notice(String text) {
    notices.ifPresentOrElse(other -> other.accept(text), () -> say(List.of(text), () -> {}));
  }

  void watchStdout(Duration stallAfter, Consumer<String> stalls) {
    if (stdoutIsOwnFile) {
      stdoutWriter.watch("stdout", stallAfter, stalls);
    }
  }

  /** Whether stderr is a terminal, and so can have a status line. */
  public boolean hasStatusLine() {
    return stderr.isTerminal();
  }

  /** Sets the status line below all other output; an empty text removes it. It does not wrap. */
  public void status(String text) {
    stderr.status(text.isEmpty() ? "" : "\033[?7l" + text + "\033[?7h", IGNORE);
  }
}
