package dev.convene.cli.options;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** The table of options, as {@code --help} and as the manual show it. */
public final class Help {
  static final List<String> SYNOPSIS =
      List.of(
          "convene [run] [OPTIONS] PROGRAM [ARGS] [: OPTIONS PROGRAM [ARGS]]...",
          "convene pool start|stop|status [NAME]",
          "convene batch [OPTIONS] FILE",
          "convene ps|top|why|attach|release|kill [JOB]",
          "convene trace DIR",
          "convene buffer FILE");
  static final String DESCRIPTION =
      """
      Runs PROGRAM as the ranks of one parallel job. It may be built with any MPI,
      or be a .java or .jar file. Options are those of mpirun and mpiexec, with one
      dash or two. A TIME is in seconds, or ends in ms, s, m or h.
      """;

  private static final int COLUMN = 34;

  private Help() {}

  public static String text() {
    StringBuilder text =
        new StringBuilder("Usage: " + String.join("\n       ", SYNOPSIS) + "\n\n" + DESCRIPTION);
    for (Option.Topic topic : Option.Topic.values()) {
      text.append('\n').append(topic.title).append(":\n");
      for (Option option : of(topic)) {
        String usage = "  " + usage(option, "");
        text.append(
            usage.length() < COLUMN
                ? usage + " ".repeat(COLUMN - usage.length())
                : usage + "\n" + " ".repeat(COLUMN));
        text.append(option.help).append('\n');
      }
    }
    return text.toString();
  }

  /** The same in Markdown. */
  static String manual() {
    StringBuilder text = new StringBuilder();
    for (Option.Topic topic : Option.Topic.values()) {
      text.append("\n## ").append(topic.title).append("\n\n| option | meaning |\n|---|---|\n");
      for (Option option : of(topic)) {
        text.append("| ")
            .append(usage(option, "`").replace("|", "\\|"))
            .append(" | ")
            .append(option.help.replace("*", "\\*"))
            .append(" |\n");
      }
    }
    return text.toString();
  }

  static List<Option> of(Option.Topic topic) {
    return Stream.of(Option.values()).filter(option -> option.topic == topic).toList();
  }

  static String usage(Option option, String quote) {
    return quote
        + (option.names.stream().map(option::dashed).collect(joining(", ")) + " " + option.values)
            .strip()
        + quote;
  }
}
