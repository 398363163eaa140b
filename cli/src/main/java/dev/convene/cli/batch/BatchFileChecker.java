package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Table;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Parses a whole batch file before any job runs, and reports its errors and likely mistakes. */
final class BatchFileChecker {
  private static final int MAX_JOBS = 1_000_000;
  private static final int MAX_SHOWN = 10;
  private static final Pattern SHELL_WORD = Pattern.compile("[12&]?(>>?|<)[^\\s<>=]*|\\|\\|?|&&?");
  private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w*=");
  private static final Set<String> LAUNCHERS = Set.of("convene", "mpirun", "mpiexec", "srun");

  private final CommandLine options;
  private final List<String> errors = new ArrayList<>();

  /** Each warning, with the first line that caused it. */
  private final Map<String, TextFile.Line> warnings = new LinkedHashMap<>();

  /** The words of the lines so far. A repeated line need not be parsed again. */
  private final Set<String> seen = new HashSet<>();

  private int badLines;

  BatchFileChecker(CommandLine options) {
    this.options = options;
  }

  /** Returns the number of jobs, or throws if any line is bad. */
  int check(String name, byte[] file, Consumer<String> warn) throws JobException {
    LineReader reader = LineReader.of(name, file, BatchCommand.MAX_LINE);
    int lines = 0;
    while (checkNext(reader)) {
      if (++lines > MAX_JOBS) {
        throw new JobException(
            "a batch file may hold up to " + MAX_JOBS + " jobs; split it, or give it on stdin");
      }
    }
    if (badLines > 0) {
      errors.add(
          "no job was run, since " + Table.count(badLines, "line") + " cannot be understood");
      throw new JobException(String.join("\n", errors));
    } else if (lines == 0) {
      warn.accept("the batch file holds no jobs");
    }
    warnings.forEach((text, line) -> warn.accept(line.error(text).failure().message()));
    return lines;
  }

  private boolean checkNext(LineReader reader) {
    try {
      TextFile.Line line = reader.next();
      if (line != null && (seen.add(String.join("\0", line.words())) || badLines > 0)) {
        Consumer<String> warn =
            text -> {
              if (warnings.size() < MAX_SHOWN) {
                warnings.putIfAbsent(text, line);
              }
            };
        BatchCommand.parse(options, line, warn)
            .spec()
            .apps()
            .forEach(app -> findShellSyntax(app, warn));
      }
      return line != null;
    } catch (JobException e) {
      if (badLines++ < MAX_SHOWN) {
        errors.add(e.failure().message());
      }
      return true;
    }
  }

  /** Warns of what only a shell understands, since a batch file is often made from a script. */
  private static void findShellSyntax(App app, Consumer<String> warn) {
    String program = app.command().getFirst();
    if (LAUNCHERS.contains(program)) {
      warn.accept("each rank will run " + program + "; a line needs only the words that follow it");
    } else if (ASSIGNMENT.matcher(program).lookingAt()) {
      warn.accept(
          RawText.quoted(program)
              + " is taken as the program; to set a variable, put -x before it");
    }
    for (String word : app.command()) {
      if (SHELL_WORD.matcher(word).matches()) {
        warn.accept(
            RawText.quoted(word)
                + " goes to the program as an argument; for a shell, write sh -c '...'");
      }
    }
  }
}
