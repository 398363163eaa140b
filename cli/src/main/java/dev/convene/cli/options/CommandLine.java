package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.ProgramLimit;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A command line, taken apart.
 *
 * @param implied the options that the caller's variables stand for
 * @param all those, and then the options of all programs
 * @param hydra whether Hydra's meaning holds where the dialects differ
 */
public record CommandLine(
    Caller caller, Settings implied, Settings all, List<Program> programs, boolean hydra) {
  /**
   * What stands between two colons. Options end at the program; all that follows is the program's.
   */
  public record Program(Settings own, List<String> command) {}

  public static CommandLine parse(Caller caller, List<String> words) throws JobException {
    List<Program> programs = programs(words);
    if (programs.size() > 1
        && programs.getLast().command().isEmpty()
        && programs.getLast().own().list().isEmpty()) {
      // A script that builds its line in a loop leaves a colon at the end.
      programs.removeLast();
    }
    Optional<Setting> file = programs.getFirst().own().last(Option.APP_FILE);
    if (file.isPresent()) {
      programs = withFile(programs, file.get(), caller);
    }
    CommandLine line =
        of(caller, new Settings(LauncherParameters.implied(caller.environment())), programs);
    if (line.all.all(Option.APP_FILE).size() > (file.isPresent() ? 1 : 0)) {
      throw new JobException("an app file can be named only once, before any program");
    }
    return line;
  }

  /** The words of a command that runs no program of its own, whose options may stand anywhere. */
  public static CommandLine parseLoosely(Caller caller, List<String> all) throws JobException {
    Deque<String> words = new ArrayDeque<>(all);
    List<Setting> own = new ArrayList<>();
    List<String> operands = new ArrayList<>();
    while (!words.isEmpty() && !words.peek().equals("--")) {
      if (words.peek().startsWith("-") && words.peek().length() > 1) {
        own.addAll(LauncherParameters.translate(setting(words)));
      } else {
        operands.add(words.remove());
      }
    }
    words.stream().skip(1).forEach(operands::add);
    return of(
        caller,
        new Settings(LauncherParameters.implied(caller.environment())),
        List.of(new Program(new Settings(own), operands)));
  }

  /** The words of such a command that are not options. */
  public List<String> operands() {
    return programs.getFirst().command();
  }

  /** Refuses any option that was typed and does not suit the command. */
  public CommandLine only(String command, Predicate<Option> suits) throws JobException {
    for (Program program : programs) {
      for (Setting setting : program.own().list()) {
        if (!suits.test(setting.option())) {
          throw new JobException(
              setting.flag() + " is not for " + command + "; see convene --help");
        }
      }
    }
    return this;
  }

  /** A job for this batch's pool, with the batch's options before its own. */
  public CommandLine forJob(List<String> words) throws JobException {
    CommandLine job =
        parse(caller, words)
            .only(
                "a line of a batch",
                option ->
                    option.isForJob()
                        && !option.isFixedAtPoolStart()
                        && option != Option.POOL
                        && (option == Option.APP_FILE || !option.isForOneJob()));
    List<Setting> first = new ArrayList<>(programs.getFirst().own().list());
    first.removeIf(
        setting ->
            !all.has(Option.POOL)
                && setting.option().isForPoolStart()
                && setting.option() != Option.DIALECT);
    first.add(new Setting(Option.POOL, "batch", List.of(""), false));
    first.addAll(job.programs.getFirst().own().list());
    List<Program> merged = new ArrayList<>(job.programs);
    merged.set(0, new Program(new Settings(first), job.programs.getFirst().command()));
    return of(caller, implied, merged);
  }

  private static CommandLine of(Caller caller, Settings implied, List<Program> programs)
      throws JobException {
    ProgramLimit.checkPrograms(programs.size());
    List<Setting> all = new ArrayList<>(implied.list());
    programs.forEach(program -> all.addAll(program.own().list()));
    return new CommandLine(
        caller, implied, new Settings(all), programs, isHydra(new Settings(all)));
  }

  private static boolean isHydra(Settings settings) throws JobException {
    Setting dialect = settings.last(Option.DIALECT).orElse(null);
    if (dialect == null) {
      boolean hydra = false;
      for (Setting setting : settings.list()) {
        hydra |= setting.hydraOnly();
      }
      return hydra;
    }
    return switch (dialect.text().toLowerCase(Locale.ROOT)) {
      case "hydra", "mpich" -> true;
      case "openmpi", "ompi" -> false;
      default -> throw dialect.needs("openmpi or hydra");
    };
  }

  /**
   * The options of the command line go before those of the file's first program, and a directory or
   * hosts stand in for those that a line does not name.
   */
  private static List<Program> withFile(List<Program> given, Setting name, Caller caller)
      throws JobException {
    if (given.size() > 1 || !given.getFirst().command().isEmpty()) {
      throw new JobException(name.flag() + " names the programs, so none may follow it");
    }
    List<Program> programs = new ArrayList<>();
    Settings outer = given.getFirst().own();
    List<Setting> waiting = new ArrayList<>(outer.list());
    waiting.removeAll(outer.all(Option.DIRECTORY, Option.PATH, Option.HOSTS));
    for (TextFile.Line line : caller.files().text(name.path()).lines()) {
      try {
        for (Program program : programs(line.words())) {
          // Here the error can name the line.
          program.own().count(Option.RANKS);
          // Options with no program, which Hydra allows, hold for the next.
          waiting.addAll(program.own().list());
          if (!program.command().isEmpty()) {
            for (Option option : List.of(Option.DIRECTORY, Option.PATH, Option.HOSTS)) {
              if (!new Settings(waiting).has(option)) {
                waiting.addAll(outer.all(option));
              }
            }
            programs.add(new Program(new Settings(List.copyOf(waiting)), program.command()));
            waiting.clear();
            ProgramLimit.checkPrograms(programs.size());
          }
        }
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
    }
    if (programs.isEmpty() || !waiting.isEmpty()) {
      throw new JobException(
          RawText.quoted(name.text())
              + (programs.isEmpty()
                  ? " names no program"
                  : " ends in options that no program follows"));
    }
    return programs;
  }

  private static List<Program> programs(List<String> all) throws JobException {
    Deque<String> words = new ArrayDeque<>(all);
    List<Program> programs = new ArrayList<>();
    do {
      List<Setting> own = new ArrayList<>();
      while (!words.isEmpty() && words.peek().startsWith("-") && !words.peek().equals("--")) {
        own.addAll(LauncherParameters.translate(setting(words)));
      }
      if ("--".equals(words.peek())) {
        words.remove();
      } else if (!words.isEmpty()
          && (words.peek().startsWith("\u2013") || words.peek().startsWith("\u2014"))) {
        throw new JobException(
            RawText.quoted(words.peek())
                + " starts with a typographic dash; an option needs a plain -");
      }
      List<String> command = new ArrayList<>();
      while (!words.isEmpty() && !words.peek().equals(":")) {
        command.add(words.remove());
      }
      programs.add(new Program(new Settings(own), command));
    } while (words.poll() != null);
    return programs;
  }

  private static Setting setting(Deque<String> words) throws JobException {
    String[] parts = words.remove().split("=", 2);
    String flag = parts[0];
    String name = flag.substring(flag.startsWith("--") ? 2 : 1);
    Option option = Option.named(name).orElse(null);
    if (option == null) {
      throw UnknownOptions.of(flag, name);
    } else if (option.arity() == 0 && parts.length == 2) {
      throw new JobException(flag + " takes no value");
    }
    List<String> values = new ArrayList<>(List.of(parts).subList(1, parts.length));
    while (values.size() < option.arity()) {
      boolean joined =
          values.size() == 1
              && values.getFirst().indexOf('=') > 0
              && (option == Option.VARIABLE || option == Option.JOB_VARIABLE);
      if (joined) {
        values = List.of(values.getFirst().split("=", 2));
      } else if (words.isEmpty()) {
        throw new JobException(flag + " needs a value: " + flag + " " + option.values);
      } else {
        values.add(words.remove());
      }
    }
    return new Setting(option, flag, values, option.isHydraOnly(name));
  }
}
