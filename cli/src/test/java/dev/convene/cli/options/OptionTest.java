package dev.convene.cli.options;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OptionTest {
  @Test
  void noNameHasTwoMeanings() {
    assertThat(Stream.of(Option.values()).flatMap(option -> option.names.stream()))
        .doesNotHaveDuplicates();
  }

  @Test
  void theManualListsEveryOption() throws IOException {
    String page = Files.readString(Path.of("../docs/options.md"));
    String wanted = page.substring(0, page.indexOf("\n## ")) + manual();
    Path fresh =
        Files.writeString(Files.createDirectories(Path.of("target")).resolve("options.md"), wanted);
    assertThat(page).as("docs/options.md, which cli/%s should replace", fresh).isEqualTo(wanted);
  }

  /** The generated part of docs/options.md: the launch options, and then each subcommand. */
  private static String manual() {
    StringBuilder text = new StringBuilder();
    Help.sections(Subcommand.RUN)
        .forEach(
            (title, options) ->
                text.append("\n## " + title + "\n" + table(Subcommand.RUN, options)));
    for (Subcommand command : EnumSet.complementOf(EnumSet.of(Subcommand.RUN, Subcommand.POOL))) {
      text.append(
          "\n## convene %s\n\n    %s\n\n%s For example:\n\n    %s\n"
              .formatted(
                  command.words,
                  command.usage(),
                  command.description.replace('\n', ' '),
                  command.example));
      List<Option> own = new ArrayList<>(command.options());
      own.remove(Option.HELP);
      if (command.accepts(Option.RANKS)) {
        own.removeIf(option -> option.isForJob() && command.meaning(option).equals(option.help));
        String refused =
            Subcommand.RUN.options().stream()
                .filter(option -> !command.accepts(option))
                .map(option -> "`" + option.dashed(option.names.getFirst()) + "`")
                .collect(joining(", "));
        text.append("\nIt also accepts every launch option except " + refused + ".\n");
      }
      text.append(own.isEmpty() ? "" : table(command, own));
    }
    return text.toString();
  }

  private static String table(Subcommand command, List<Option> options) {
    return options.stream()
        .map(
            option ->
                "| `%s` | %s |\n"
                    .formatted(
                        option.usage().replace("|", "\\|"),
                        command.meaning(option).replace("*", "\\*")))
        .collect(joining("", "\n| option | meaning |\n|---|---|\n", ""));
  }
}
