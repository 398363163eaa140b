package dev.convene.cli;

import java.util.stream.Collectors;

/** The text of {@code --help}. */
final class Help {
  private Help() {}

  static String text() {
    StringBuilder text =
        new StringBuilder(
            """
        Usage: convene [run] [OPTIONS] PROGRAM [ARGS]

        Runs PROGRAM as the ranks of one parallel job. It may be built with any MPI,
        or be a .java or .jar file.

        """);
    for (Option option : Option.values()) {
      String names = option.names.stream().map(Option::dashed).collect(Collectors.joining(", "));
      text.append("  %-22s %s\n".formatted(names + " " + option.value, option.help));
    }
    return text.append("\nA TIME is in seconds, or ends in ms, s, m or h.\n").toString();
  }
}
