package dev.convene.cli.options;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.convene.buffer.Registry;
import dev.convene.buffer.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The texts of {@code --help}, made from the tables {@link Subcommand} and {@link Option}. */
public final class Help {
  private static final int OPTION_COLUMN = 34;
  private static final int SUBCOMMAND_COLUMN = 18;

  private static final int SUMMARY_COLUMN = 24;

  /** An option of the summary, under one name, with a meaning that is short enough. */
  private record Common(String usage, String meaning) {}

  private static final List<Common> COMMON =
      List.of(
          new Common("-n N", "start N ranks (default: one for each core)"),
          new Common("-N N", "put N ranks on each host"),
          new Common("-H A[:N],...", "run on these hosts, with N slots each"),
          new Common("--hostfile FILE", "run on the hosts in FILE"),
          new Common("--bind-to PART", "bind each rank to a core, numa or package"),
          new Common("--gpus-per-rank N", "give each rank N GPUs, and the cores next to them"),
          new Common("-x NAME[=VALUE]", "set or pass on an environment variable"),
          new Common("--timeout TIME", "end the job after this long, such as 90s or 2h"),
          new Common("--tag-output", "start each line of output with [rank]"),
          new Common("--dry-run", "print where each rank would run, and start nothing"));

  private Help() {}

  /** The help that these words ask for, after {@code convene help} or {@code convene --help}. */
  public static String about(List<String> words) {
    return words.equals(List.of("all"))
        ? all()
        : Subcommand.named(String.join(" ", words)).map(Help::of).orElseGet(Help::summary);
  }

  /** {@code convene --help}, which fits a screen of 80 by 24. */
  static String summary() {
    String common =
        COMMON.stream()
            .map(each -> row(each.usage(), SUMMARY_COLUMN, each.meaning))
            .collect(joining());
    return """
        Usage: convene [OPTIONS] PROGRAM [ARGS]
               convene SUBCOMMAND [OPTIONS] ...

        Runs PROGRAM, built with any MPI or a .java or .jar file, as a parallel job.

        %s
        Subcommands, each with a --help of its own:
          doctor, topology                     check the hosts, and draw one
          ps, top, why, attach, kill, trace    see what a job does
          batch, pool                          run many jobs

        'convene --help all' lists all subcommands, and all options, mpirun's too.
        """
        .formatted(common);
  }

  /** {@code convene --help all}: the list of subcommands, and the launch options. */
  public static String all() {
    return "Usage: %s\n       convene SUBCOMMAND [OPTIONS] ...\n\n%s\n%s%s"
        .formatted(
            Subcommand.RUN.usage(),
            Subcommand.RUN.description,
            subcommands(""),
            options(Subcommand.RUN));
  }

  /** {@code convene SUBCOMMAND --help}. */
  public static String of(Subcommand command) {
    String more =
        switch (command) {
          case RUN -> notForRun();
          case POOL -> subcommands("pool ");
          case PS, TOP, WHY, ATTACH, RELEASE, KILL ->
              "\nJOB is an id that 'convene ps' lists, or the name of a pool with one job.\n";
          case BUFFER -> "\nThe types: " + bufferTypes() + ".\n";
          case POOL_START,
              POOL_STOP,
              POOL_STATUS,
              POOL_LOG,
              POOL_GROW,
              POOL_JOIN,
              POOL_SERVE,
              POOL_DRAIN,
              POOL_WAIT,
              KUBERNETES,
              BATCH,
              TOPOLOGY,
              DOCTOR,
              TRACE,
              INSTALL_MPIRUN,
              COMPLETION ->
              "";
        };
    return "Usage: %s\n\n%s\n\nExample:\n  %s\n%s%s"
        .formatted(command.usage(), command.description, command.example, options(command), more);
  }

  /** The names that {@code --types} accepts. */
  public static String bufferTypes() {
    return Registry.BUILT_IN.types().stream().map(Type::name).collect(joining(", "));
  }

  /** A subcommand's options under their headings. Only the long lists are split by topic. */
  static Map<String, List<Option>> sections(Subcommand command) {
    boolean split = command.accepts(Option.RANKS);
    return command.options().stream()
        .collect(
            groupingBy(
                option -> split ? option.topic.title : "Options", LinkedHashMap::new, toList()));
  }

  private static String options(Subcommand command) {
    StringBuilder text = new StringBuilder();
    for (Map.Entry<String, List<Option>> section : sections(command).entrySet()) {
      text.append('\n').append(section.getKey()).append(":\n");
      for (Option option : section.getValue()) {
        text.append(row(option.usage(), OPTION_COLUMN, command.meaning(option)));
      }
    }
    return text.toString();
  }

  private static String subcommands(String prefix) {
    return Stream.of(Subcommand.values())
        .filter(command -> command.words.startsWith(prefix))
        .map(
            command -> row(command.words, SUBCOMMAND_COLUMN, command.description.split("\n", 2)[0]))
        .collect(joining("", "\nSubcommands, each with a --help of its own:\n", ""));
  }

  /** Release 0.1.0 showed these flags in {@code run --help}, which now says where to find them. */
  private static String notForRun() {
    StringBuilder text = new StringBuilder("\nNot for a single job:\n");
    for (Subcommand command : List.of(Subcommand.BATCH, Subcommand.TOP, Subcommand.KILL)) {
      command.options().stream()
          .filter(option -> !option.isForJob())
          .forEach(option -> text.append(row(option.usage(), OPTION_COLUMN, command.seeHelp())));
    }
    return text.toString();
  }

  private static String row(String term, int column, String meaning) {
    int gap = column - 2 - term.length();
    return "  " + term + (gap > 0 ? " ".repeat(gap) : "\n" + " ".repeat(column)) + meaning + "\n";
  }
}
