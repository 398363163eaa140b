package dev.convene.cli.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each subcommand's help agrees with what the parser does. */
class HelpTest {
  private static final Pattern FLAGS = Pattern.compile("(?m)^ +(-[\\w-]+(, -[\\w-]+)*)");
  private static final String NOT_FOR_RUN = "\nNot for a single job:\n";

  @ParameterizedTest
  @EnumSource
  void namesExactlyTheOptionsThatTheParserAccepts(Subcommand command) {
    List<String> accepted = new ArrayList<>();
    for (Option option : Option.values()) {
      option.names.stream()
          .map(option::dashed)
          .filter(flag -> parses(command, option, flag))
          .forEach(accepted::add);
    }
    assertThat(flags(Help.of(command).split(NOT_FOR_RUN, -1)[0]))
        .contains("-h", "--help")
        .containsExactlyInAnyOrderElementsOf(accepted);
  }

  @ParameterizedTest
  @EnumSource
  void theExampleParses(Subcommand command) throws JobException {
    String example = Help.of(command).split("Example:\n  convene ", -1)[1].split("\n", -1)[0];
    CommandLine line = parse(TextFile.words(example));
    assertThat(line.subcommand())
        .isEqualTo(command == Subcommand.POOL ? Subcommand.POOL_START : command);
    assertThat(line.programs().getFirst().command()).isNotEmpty();
  }

  @Test
  void twoWordsInOneArgumentAreAProgram() throws JobException {
    CommandLine line = parse(List.of("pool start"));
    assertThat(line.subcommand()).isEqualTo(Subcommand.RUN);
    assertThat(line.programs().getFirst().command()).containsExactly("pool start");
  }

  @Test
  void theHelpOfWhyShowsOnlyWhy() {
    assertThat(Help.of(Subcommand.WHY))
        .startsWith("Usage: convene why [OPTIONS] [JOB]\n")
        .doesNotContain("PROGRAM", "dry run");
    assertThat(flags(Help.of(Subcommand.WHY))).containsExactly("--full", "--json", "-h", "--help");
  }

  @Test
  void theSummaryFitsAScreenAndNamesOnlyWhatExists() {
    String summary = Help.about(List.of());
    assertThat(summary.lines()).hasSizeLessThan(24).allMatch(line -> line.length() < 80);
    assertThat(flags(summary)).hasSize(10).isSubsetOf(flags(Help.about(List.of("all"))));
    assertThat(
            summary
                .lines()
                .filter(line -> line.matches("  [a-z].*"))
                .flatMap(line -> Stream.of(line.strip().split("  ", 2)[0].split(", ", -1))))
        .isNotEmpty()
        .allMatch(name -> Subcommand.named(name).isPresent());
  }

  @Test
  void theWholeHelpHasTheLaunchOptionsAndEverySubcommand() {
    assertThat(flags(Help.all()))
        .isEqualTo(flags(Help.of(Subcommand.RUN).split(NOT_FOR_RUN, -1)[0]));
    for (Subcommand command : Subcommand.values()) {
      assertThat(Help.all()).contains("\n  " + command.words + "  ");
      assertThat(ManualPage.text("1")).contains(command.example.replace("-", "\\-"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          why --once           | --once is not for why; see convene why --help
          pool -n 2 stop       | -n is not for pool stop; see convene pool stop --help
          --from 1 p           | --from is not for a single job; see convene --help all
          trace --form 1 d     | unknown option '--form'; did you mean --from?
          trace d --from --to  | --from needs a value: --from TIME
          buffer --hostflie f  | unknown option '--hostflie'; see convene buffer --help
          buffer               | FILE is missing; see convene buffer --help
          trace a -- -b        | '-b' is too much; see convene trace --help
          """)
  void anErrorPointsToTheSubcommandsHelp(String words, String error) {
    assertThatThrownBy(() -> parse(TextFile.words(words)).operand()).hasMessage(error);
  }

  private static boolean parses(Subcommand command, Option option, String flag) {
    List<String> words = new ArrayList<>(List.of(command.words.split(" ", -1)));
    words.add(flag);
    words.addAll(
        option == Option.MCA || option == Option.LAUNCHER_MCA
            ? List.of(option == Option.MCA ? "btl" : "abort_on_non_zero_status", "0")
            : Collections.nCopies(option.arity(), valueFor(option)));
    try {
      parse(words);
      return true;
    } catch (JobException e) {
      assertThat(e).hasMessageContaining(" is not for ");
      return false;
    }
  }

  /** Any value will do for most options, and the default is a dialect. */
  private static String valueFor(Option option) {
    return switch (option) {
      case DISPLAY -> "map";
      case RUNTIME_OPTIONS -> "recoverable";
      default -> "hydra";
    };
  }

  private static CommandLine parse(List<String> words) throws JobException {
    Caller caller =
        new Caller(
            words,
            Map.of(),
            new int[0],
            "/home",
            "own",
            Limits.NONE,
            name ->
                RawText.encode(
                    words.contains("--app") || words.contains("-configfile") ? "true" : ""));
    return CommandLine.parse(caller, words);
  }

  private static List<String> flags(String help) {
    return FLAGS
        .matcher(help)
        .results()
        .flatMap(row -> Stream.of(row.group(1).split(", ", -1)))
        .toList();
  }
}
