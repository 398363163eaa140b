package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Table;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.Combination;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Parses a whole batch file before any job runs, and reports its errors and likely mistakes. In a
 * sweep it parses each line for the {@link Sweep#samples}, since all combinations could take hours.
 */
final class BatchFileChecker {
  private static final int MAX_JOBS = 1_000_000;
  static final int MAX_SHOWN = 10;
  private static final int MAX_KEPT_WORDS = 1000;
  private static final Pattern SHELL_WORD = Pattern.compile("[12&]?(>>?|<)[^\\s<>=]*|\\|\\|?|&&?");
  private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w*=");
  private static final Set<String> LAUNCHERS = Set.of("convene", "mpirun", "mpiexec", "srun");

  private final JobParser parser;
  private final Sweep sweep;
  private final long[] samples;
  private final UsedNames usedNames;
  private final List<String> errors = new ArrayList<>();

  /** Each warning, and its message, which names the first line that caused it. */
  private final Map<String, String> warnings = new LinkedHashMap<>();

  /** The words of the last line, since a line that repeats it need not be parsed again. */
  private List<String> previous = List.of();

  private volatile int percent;
  private int position;
  private int badLines;

  BatchFileChecker(CommandLine batch, Sweep sweep) {
    this.sweep = sweep;
    parser = new JobParser(batch);
    samples = sweep.samples();
    usedNames = new UsedNames(sweep);
    usedNames.add(SweepOptions.sharedWords(batch), text -> warnings.put(text, text));
  }

  /** How much of the file has been checked. Any thread may ask. */
  int percent() {
    return percent;
  }

  /**
   * Returns the number of lines, or throws if any line is bad. The caller limits the file's size.
   */
  int check(String name, byte[] file, Consumer<String> warn) throws JobException {
    LineReader reader =
        new LineReader(
            name, () -> position < file.length ? file[position++] & 0xff : -1, JobParser.MAX_LINE);
    int lines = 0;
    while (checkNext(reader)) {
      percent = (int) (100L * position / file.length);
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
    } else {
      report(warn);
    }
    return lines;
  }

  /** Checks a line as if it were the only one. */
  void checkAlone(TextFile.Line line, Consumer<String> warn) throws JobException {
    checkLine(line);
    report(warn);
  }

  private void report(Consumer<String> warn) throws JobException {
    warnings.values().forEach(warn);
    usedNames.check(warn);
  }

  private boolean checkNext(LineReader reader) {
    try {
      TextFile.Line line = reader.next();
      if (line != null && (isNew(line) || badLines > 0)) {
        checkLine(line);
      }
      return line != null;
    } catch (JobException e) {
      if (badLines++ < MAX_SHOWN) {
        errors.add(e.failure().message());
      }
      return true;
    }
  }

  private void checkLine(TextFile.Line line) throws JobException {
    Consumer<String> warn =
        text -> {
          if (warnings.size() < MAX_SHOWN && !warnings.containsKey(text)) {
            warnings.put(text, line.error(text).failure().message());
          }
        };
    usedNames.add(line.words(), warn);
    Set<String> names = sweep.namesFor(line.words());
    for (long number : samples) {
      Combination combination = sweep.combination(number, names);
      if (combination.copy() == 0) {
        for (App app : parser.parse(new BatchJob(line, combination, 1), warn).spec().apps()) {
          findShellSyntax(app, line.words(), warn);
        }
      }
    }
  }

  private boolean isNew(TextFile.Line line) {
    boolean repeated = line.words().equals(previous);
    // Short words take many times their size in memory, so those of a huge line are not kept.
    previous = line.words().size() <= MAX_KEPT_WORDS ? line.words() : List.of();
    return !repeated;
  }

  /** Warns of what only a shell understands, since a batch file is often made from a script. */
  private static void findShellSyntax(App app, List<String> typed, Consumer<String> warn) {
    String program = app.command().getFirst();
    // With -n 1, the user means to run one launcher.
    if (LAUNCHERS.contains(program) && app.ranks().orElse(0) != 1) {
      warn.accept("each rank will run " + program + "; a line needs only the words that follow it");
    } else if (program.indexOf('=') > 0 && ASSIGNMENT.matcher(program).lookingAt()) {
      warn.accept(
          RawText.quoted(program)
              + " is taken as the program; to set a variable, put -x before it");
    }
    for (String word : app.command()) {
      // A value of a sweep is meant as text.
      if (isShellWord(word) && typed.contains(word)) {
        warn.accept(
            RawText.quoted(word)
                + " goes to the program as an argument; for a shell, write sh -c '...'");
      }
    }
  }

  /** The first character rules out most words, at far less cost than the pattern. */
  private static boolean isShellWord(String word) {
    return !word.isEmpty()
        && "12&<>|".indexOf(word.charAt(0)) >= 0
        && SHELL_WORD.matcher(word).matches();
  }
}
