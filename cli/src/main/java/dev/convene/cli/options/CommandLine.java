package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.ProgramLimit;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * A parsed command line. Every subcommand uses this one parser.
 *
 * <p>{@link #parse} works in this order:
 *
 * <ol>
 *   <li>The first word selects the {@link Subcommand}. Any other first word means {@code run}.
 *   <li>For {@code run} and {@code topology}, colons separate the programs. Options end at each
 *       program, and the words after it are its arguments. {@code --app FILE} then adds the file's
 *       programs. For other subcommands, options may stand anywhere among the operands, up to
 *       {@code --}.
 *   <li>Old spellings and MCA parameters become the options that they stand for, and so do the
 *       caller's variables; see {@link LauncherParameters}.
 *   <li>An option that the subcommand does not accept is refused.
 *   <li>{@link TuneFiles} adds the settings of {@code --tune}.
 * </ol>
 *
 * <p>There is always at least one program, whose command may be empty. Options keep the order in
 * which they were given, after the implied ones, so "the last one wins" lets a flag override a
 * variable.
 *
 * <p>The parser checks few values: the code that reads an option checks its value. Implied options
 * are never refused, because a site may set variables for another launcher. Every launch runs this
 * code, so it uses no library and no regular expression.
 *
 * @param variables the caller's variables, which the lines of a batch share
 * @param implied the {@link DefaultOptions}, and then those that the caller's variables stand for
 * @param all the implied options, and then the options of all programs
 * @param dialect whose meaning applies where launchers differ
 */
public record CommandLine(
    Caller caller,
    Variables variables,
    Subcommand subcommand,
    Settings implied,
    Settings all,
    List<Program> programs,
    Dialect dialect) {
  /** The words between two colons: options, and then a program with its arguments. */
  public record Program(Settings own, List<String> command) {}

  /** Parses the words that follow {@code convene}. */
  public static CommandLine parse(Caller caller, List<String> words) throws JobException {
    String first = words.isEmpty() ? "" : words.getFirst();
    // A subcommand of two words is typed as two arguments. In one argument, they name a program.
    Optional<Subcommand> named = first.contains(" ") ? Optional.empty() : Subcommand.named(first);
    Subcommand command = named.orElse(Subcommand.RUN);
    List<String> rest = words.subList(named.isPresent() ? 1 : 0, words.size());
    Variables variables = new Variables(caller.environment());
    Settings implied = new Settings(LauncherParameters.implied(caller.environment()));
    if (command == Subcommand.RUN || command == Subcommand.TOPOLOGY) {
      return of(
              caller,
              variables,
              command,
              implied,
              parseJob(caller.files(), rest, UnaryOperator.identity()))
          .only(command == Subcommand.RUN ? "a single job" : command.words, command::accepts)
          .tuned();
    }
    List<Program> programs = parseOperands(command, rest);
    Program program = programs.getFirst();
    if (command == Subcommand.POOL && !program.command().isEmpty()) {
      command = Subcommand.named("pool " + program.command().getFirst()).orElse(command);
    }
    Settings usable = command.accepts(Option.DIALECT) ? implied : implied.without(Option.DIALECT);
    CommandLine line = of(caller, variables, command, usable, programs);
    return line.all.has(Option.HELP) ? line : line.only(command.words, command::accepts).tuned();
  }

  /**
   * Parses a job that will run elsewhere, and reads no file. The settings of {@code --tune} are
   * missing, and one made-up program stands for those of {@code --app}.
   */
  public static CommandLine parseWithoutFiles(Caller caller, List<String> words)
      throws JobException {
    List<Program> programs =
        parseJob(name -> RawText.encode("program"), words, UnaryOperator.identity());
    Variables variables = new Variables(caller.environment());
    return of(caller, variables, Subcommand.RUN, new Settings(List.of()), programs);
  }

  private static List<Program> parseJob(
      TextFile.Reader files, List<String> words, UnaryOperator<String> fill) throws JobException {
    List<Program> programs = programs(words, fill);
    if (programs.size() > 1
        && programs.getLast().command().isEmpty()
        && programs.getLast().own().list().isEmpty()) {
      // A script that builds its line in a loop leaves a colon at the end.
      programs.removeLast();
    }
    Optional<Setting> file = programs.getFirst().own().last(Option.APP_FILE);
    programs = file.isPresent() ? withFile(programs, file.get(), files) : programs;
    int appFiles = 0;
    for (Program program : programs) {
      appFiles += program.own().all(Option.APP_FILE).size();
    }
    if (appFiles > (file.isPresent() ? 1 : 0)) {
      throw new JobException("an app file can be named only once, before any program");
    }
    return programs;
  }

  /** Gives one program, and a second for the {@link #inlineJob}. */
  private static List<Program> parseOperands(Subcommand command, List<String> all)
      throws JobException {
    Deque<String> words = new ArrayDeque<>(all);
    List<Setting> own = new ArrayList<>();
    List<String> operands = new ArrayList<>();
    while (!words.isEmpty() && !words.peek().equals("--")) {
      if (words.peek().startsWith("-") && words.peek().length() > 1) {
        own.addAll(LauncherParameters.translate(setting(command, words, UnaryOperator.identity())));
      } else {
        operands.add(words.remove());
      }
    }
    Program first = new Program(new Settings(own), operands);
    List<String> rest = words.stream().skip(1).toList();
    if (!rest.isEmpty() && first.own().last(Option.EACH, Option.PARAMETERS).isPresent()) {
      return List.of(first, new Program(new Settings(List.of()), rest));
    }
    operands.addAll(rest);
    return List.of(first);
  }

  /** This line with the settings of its {@code --tune} files. */
  private CommandLine tuned() throws JobException {
    return all.has(Option.TUNE)
        ? of(caller, variables, subcommand, implied, TuneFiles.expand(this))
        : this;
  }

  /** This line without some implied options. They still select the dialect. */
  public CommandLine ignoring(List<Setting> dropped) throws JobException {
    List<Setting> kept = new ArrayList<>(implied.list());
    kept.replaceAll(
        setting ->
            dropped.contains(setting)
                ? new Setting(Option.IGNORED, setting.flag(), List.of(""), setting.hydraOnly())
                : setting);
    return withImplied(kept);
  }

  /** Gives one warning for each flag or variable that is ignored. */
  public void warnings(Consumer<String> warn) {
    Set<String> told = new HashSet<>();
    for (Setting setting : all.all(Option.IGNORED)) {
      if (told.add(setting.flag())) {
        warn.accept(setting.flag() + " is ignored: " + setting.text());
      }
    }
  }

  /** The words that are not options, for a subcommand other than {@code run}. */
  public List<String> operands() {
    return programs.getFirst().command();
  }

  /** The words after the {@code --} of a sweep, which stand for a batch file of one line. */
  public Optional<List<String>> inlineJob() {
    return programs.size() > 1 ? Optional.of(programs.getLast().command()) : Optional.empty();
  }

  /** The operand of a subcommand that takes exactly one. */
  public String operand() throws JobException {
    if (operands().isEmpty()) {
      throw new JobException(subcommand.operands + " is missing; " + subcommand.seeHelp());
    } else if (operands().size() > 1) {
      throw new JobException(
          RawText.quoted(operands().get(1)) + " is too much; " + subcommand.seeHelp());
    }
    return operands().getFirst();
  }

  /**
   * Refuses any typed option that is not allowed. The error says that it "is not for" {@code use}.
   */
  public CommandLine only(String use, Predicate<Option> allowed) throws JobException {
    for (Program program : programs) {
      for (Setting setting : program.own().list()) {
        if (!allowed.test(setting.option())) {
          throw new JobException(
              setting.flag() + " is not for " + use + "; " + subcommand.seeHelp());
        }
      }
    }
    return this;
  }

  /**
   * One line of this batch as a job in the batch's pool. The batch's options go before the line's.
   * The job has only the line's warnings, since the batch gives its own once.
   *
   * <p>{@code fill} puts a sweep's values into each argument and into each value of an option. A
   * word's role is known by then, so no value can become an option or a colon.
   */
  public CommandLine forJob(List<String> words, UnaryOperator<String> fill) throws JobException {
    CommandLine job =
        of(caller, variables, Subcommand.RUN, implied, parseJob(caller.files(), words, fill));
    job.only("a line of a batch", Option::isForBatchLine);
    List<Setting> first = new ArrayList<>();
    for (Setting typed : optionsForEachJob()) {
      List<String> values = new ArrayList<>(typed.values());
      values.replaceAll(fill);
      first.addAll(
          values.equals(typed.values())
              ? List.of(typed)
              : LauncherParameters.translate(
                  new Setting(typed.option(), typed.flag(), values, typed.hydraOnly())));
    }
    // A job's options say whether its output is kept in files.
    all.last(Option.OUTPUT_DIRECTORY).ifPresent(first::add);
    first.add(new Setting(Option.POOL, "batch", List.of(""), false));
    first.addAll(job.programs.getFirst().own().list());
    List<Program> merged = new ArrayList<>(job.programs);
    merged.set(0, new Program(new Settings(first), job.programs.getFirst().command()));
    return of(caller, variables, Subcommand.RUN, implied.without(Option.IGNORED), merged).tuned();
  }

  /** The options of this batch that go before the words of each line. */
  public List<Setting> optionsForEachJob() {
    List<Setting> own = new ArrayList<>(programs.getFirst().own().list());
    own.removeIf(setting -> !isForEachJob(setting.option()));
    return own;
  }

  /** Whether an option of this batch applies to each job, and not to the batch or its pool. */
  public boolean isForEachJob(Option option) {
    return option != Option.IGNORED
        && option.isForBatchLine()
        && (all.has(Option.POOL) || !option.isForPoolStart() || option == Option.DIALECT);
  }

  /** The same line with this program wherever it names none. */
  public CommandLine withDefaultProgram(String name) throws JobException {
    List<Program> named = new ArrayList<>(programs);
    named.replaceAll(
        each -> each.command().isEmpty() ? new Program(each.own(), List.of(name)) : each);
    return of(caller, variables, subcommand, implied, named);
  }

  /** The same line with this as its last program, which it must have left out. */
  public CommandLine withCommand(List<String> command) throws JobException {
    List<Program> all = new ArrayList<>(programs);
    Program last = all.removeLast();
    if (!last.command().isEmpty()) {
      throw new JobException(
          "the words name the program "
              + RawText.quoted(last.command().getFirst())
              + ", so no command can follow them");
    }
    all.add(new Program(last.own(), command));
    return of(caller, variables, subcommand, implied, all);
  }

  /** The same line with these options before all others, as {@link DefaultOptions} needs it. */
  CommandLine withDefaults(List<Setting> defaults) throws JobException {
    List<Setting> first = TuneFiles.expand(this, new Settings(defaults));
    first.addAll(implied.list());
    return withImplied(first);
  }

  CommandLine withImplied(List<Setting> settings) throws JobException {
    return of(caller, variables, subcommand, new Settings(List.copyOf(settings)), programs);
  }

  private static CommandLine of(
      Caller caller,
      Variables variables,
      Subcommand command,
      Settings implied,
      List<Program> programs)
      throws JobException {
    ProgramLimit.checkPrograms(programs.size());
    List<Setting> all = new ArrayList<>(implied.list());
    for (Program program : programs) {
      all.addAll(program.own().list());
    }
    Settings settings = new Settings(all);
    return new CommandLine(
        caller, variables, command, implied, settings, programs, Dialect.of(settings));
  }

  /** Whether Hydra's meaning applies where the two families of launchers differ. */
  public boolean hydra() {
    return dialect.isHydra();
  }

  /**
   * Reads the programs of an app file. The command line's options go before those of the first
   * program. Its directory, path and hosts are defaults for every program.
   */
  private static List<Program> withFile(List<Program> given, Setting name, TextFile.Reader files)
      throws JobException {
    if (given.size() > 1 || !given.getFirst().command().isEmpty()) {
      throw new JobException(name.flag() + " names the programs, so none may follow it");
    }
    List<Program> programs = new ArrayList<>();
    Settings outer = given.getFirst().own();
    List<Setting> pending = new ArrayList<>(outer.list());
    pending.removeAll(outer.all(Option.DIRECTORY, Option.PATH, Option.HOSTS));
    for (TextFile.Line line : files.text(name.path()).lines()) {
      try {
        for (Program program : programs(line.words())) {
          // Check the count now, while the error can name the line.
          program.own().count(Option.RANKS);
          // Hydra allows a line of options alone. They apply to the next program.
          pending.addAll(program.own().list());
          if (!program.command().isEmpty()) {
            for (Option option : List.of(Option.DIRECTORY, Option.PATH, Option.HOSTS)) {
              if (!new Settings(pending).has(option)) {
                pending.addAll(outer.all(option));
              }
            }
            programs.add(new Program(new Settings(List.copyOf(pending)), program.command()));
            pending.clear();
            ProgramLimit.checkPrograms(programs.size());
          }
        }
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
    }
    if (programs.isEmpty() || !pending.isEmpty()) {
      throw new JobException(
          RawText.quoted(name.text())
              + (programs.isEmpty()
                  ? " names no program"
                  : " ends in options that no program follows"));
    }
    return programs;
  }

  /** Splits the words of a job at its colons, and reads no file. */
  static List<Program> programs(List<String> all) throws JobException {
    return programs(all, UnaryOperator.identity());
  }

  private static List<Program> programs(List<String> all, UnaryOperator<String> fill)
      throws JobException {
    Deque<String> words = new ArrayDeque<>(all);
    List<Program> programs = new ArrayList<>();
    do {
      List<Setting> own = new ArrayList<>();
      while (!words.isEmpty() && words.peek().startsWith("-") && !words.peek().equals("--")) {
        own.addAll(LauncherParameters.translate(setting(Subcommand.RUN, words, fill)));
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
        command.add(fill.apply(words.remove()));
      }
      programs.add(new Program(new Settings(own), command));
    } while (words.poll() != null);
    return programs;
  }

  /** Takes one option and its values from the front of the words. */
  private static Setting setting(
      Subcommand command, Deque<String> words, UnaryOperator<String> fill) throws JobException {
    String word = words.remove();
    int equals = word.indexOf('=');
    String flag = equals < 0 ? word : word.substring(0, equals);
    String name = flag.substring(flag.startsWith("--") ? 2 : 1);
    Option option = Option.named(name).orElse(null);
    if (word.equals("-trace")
        && command == Subcommand.RUN
        && !words.isEmpty()
        && words.peek().startsWith("-")) {
      // With no directory, this is Intel MPI's option.
      return new Setting(
          Option.IGNORED,
          flag,
          List.of("Convene does not load Intel's tools; --trace DIR records MPI calls"),
          true);
    } else if (option == null) {
      Setting ignored =
          command.accepts(Option.IGNORED)
              ? IgnoredOptions.take(flag, name, equals >= 0, words)
              : null;
      if (ignored == null) {
        throw UnknownOptions.error(command, flag, name);
      }
      return ignored;
    } else if (option.arity() == 0 && equals >= 0) {
      throw new JobException(flag + " takes no value");
    }
    List<String> values = new ArrayList<>(2);
    if (equals >= 0) {
      values.add(word.substring(equals + 1));
    }
    // The value of a launch option may look like a flag, as in --ssh-args -v.
    boolean dashedValues = command != Subcommand.TRACE && command != Subcommand.BUFFER;
    while (values.size() < option.arity()) {
      boolean joined =
          values.size() == 1
              && values.getFirst().indexOf('=') > 0
              && (option == Option.VARIABLE || option == Option.JOB_VARIABLE);
      if (joined) {
        values = new ArrayList<>(List.of(values.getFirst().split("=", 2)));
      } else if (words.isEmpty() || (!dashedValues && Setting.isOption(words.element()))) {
        throw new JobException(flag + " needs a value: " + flag + " " + option.values);
      } else {
        values.add(words.remove());
      }
    }
    values.replaceAll(fill);
    return new Setting(option, flag, values, option.isHydraOnly(name));
  }
}
