package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Table;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Reads a whole batch file before any of it runs. */
final class BatchFileChecker {
  private static final int MAX_JOBS = 1_000_000;
  private static final int MAX_SHOWN = 10;
  private static final Pattern SHELL_WORD = Pattern.compile("[12&]?(>>?|<)[^\\s<>=]*|\\|\\|?|&&?");
  private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w*=");
  private static final Set<String> LAUNCHERS = Set.of("convene", "mpirun", "mpiexec", "srun");

  private final CommandLine options;
  private final List<String> errors = new ArrayList<>();

  /** Each with the first line that earned it. */
  private final Map<String, TextFile.Line> warnings = new LinkedHashMap<>();

  private int badLines;

  BatchFileChecker(CommandLine options) {
    this.options = options;
  }

  /** Returns how many jobs there are, unless a line is none. */
  int check(Tasks tasks, Consumer<String> warn) throws JobException {
    int lines = 0;
    while (checkNext(tasks)) {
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

  private boolean checkNext(Tasks tasks) {
    try {
      BatchJob job = tasks.next();
      if (job != null && (job.occurrence() == 1 || badLines > 0)) {
        Consumer<String> warn =
            text -> {
              if (warnings.size() < MAX_SHOWN) {
                warnings.putIfAbsent(text, job.line());
              }
            };
        BatchScheduler.parse(options, job.line(), warn)
            .spec()
            .apps()
            .forEach(app -> suspect(app, warn));
      }
      return job != null;
    } catch (JobException e) {
      if (badLines++ < MAX_SHOWN) {
        errors.add(e.failure().message());
      }
      return true;
    }
  }

  /** A batch file is often made from a shell script. */
  private static void suspect(App app, Consumer<String> warn) {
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
