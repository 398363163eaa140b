package dev.convene.cli.batch;

import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.batch.BatchJobs;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * The lines of a batch, from a file, from stdin, or from the words after {@code --}.
 *
 * @param total the number of jobs; unknown for stdin
 */
record BatchInput(BatchJobs.Lines lines, OptionalLong total) {
  /**
   * Checks all lines, unless they come from stdin. The warnings of stdin's lines go to {@code
   * warnLater}, as they arrive.
   */
  static BatchInput open(CommandLine batch, Sweep sweep, Consumer<String> warnLater)
      throws JobException {
    Optional<List<String>> words = batch.inlineJob();
    if (words.isEmpty() && batch.operand().equals("-")) {
      return new BatchInput(stdin(batch, sweep, warnLater), OptionalLong.empty());
    }
    BatchFileChecker checker = new BatchFileChecker(batch, sweep);
    List<String> warnings = new ArrayList<>();
    BatchJobs.Lines lines;
    int count = 1;
    try (var _ = new CheckProgress(checker::percent)) {
      if (words.isPresent()) {
        TextFile.Line line = new TextFile.Line("the command line", 1, words.get());
        checker.checkAlone(line, warnings::add);
        Queue<TextFile.Line> only = new ArrayDeque<>(List.of(line));
        lines = only::poll;
      } else {
        byte[] file = batch.caller().files().read(batch.operand());
        lines = LineReader.of(batch.operand(), file, JobParser.MAX_LINE)::next;
        count = checker.check(batch.operand(), file, warnings::add);
      }
    }
    warnings.forEach(StandardStreams::sayNow);
    return new BatchInput(lines, OptionalLong.of(count * sweep.size()));
  }

  /**
   * In a sweep each line is checked, so that a bad one fails once and not for every combination.
   */
  private static BatchJobs.Lines stdin(CommandLine batch, Sweep sweep, Consumer<String> warn) {
    LineReader reader = new LineReader("stdin", BatchInput::readStdin, JobParser.MAX_LINE);
    return () -> {
      TextFile.Line line = reader.next();
      if (line != null && !sweep.axes().isEmpty()) {
        new BatchFileChecker(batch, sweep).checkAlone(line, warn);
      }
      return line;
    };
  }

  private static int readStdin() {
    try {
      return System.in.read();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
