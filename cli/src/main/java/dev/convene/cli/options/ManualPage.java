package dev.convene.cli.options;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Prints the manual page convene(1), in the macros of man, for the release archive. */
public final class ManualPage {
  private static final String STATUSES =
      """
      .SH EXIT STATUS
      That of the first rank to fail of itself: its code, 128 plus its signal, or the code of its abort. Else:
      .TP
      .B 0
      Every rank ended with 0, and all output was written.
      .TP
      .B 124
      The time limit ran out.
      .TP
      .B 125
      Convene could not do it: bad usage, a lost host, a full disk, or a rank that left too early.
      .TP
      .B 126, 127
      The program cannot be run, or is not found.
      .TP
      .B 130, 143, 141
      Interrupted, terminated, or the reader of the output has gone.
      .SH SEE ALSO
      The whole manual is in
      .I share/doc/convene
      of the installation.
      """;

  private ManualPage() {}

  /** The only argument is the version. */
  public static void main(String[] arguments) throws JobException {
    StandardStreams.print(text(arguments[0]));
  }

  static String text(String version) {
    StringBuilder page = new StringBuilder();
    page.append(".TH CONVENE 1 \"\" \"Convene ").append(version).append("\"\n.nh\n.ad l\n");
    page.append(".SH NAME\nconvene \\- run the ranks of a parallel job\n.SH SYNOPSIS\n.nf\n");
    Stream.of(Subcommand.values()).forEach(command -> page.append(plain(command.usage())));
    page.append(".fi\n");
    for (Subcommand command : Subcommand.values()) {
      page.append(".SH ").append(plain(command.words.toUpperCase(Locale.ROOT)));
      page.append(plain(command.description))
          .append(".PP\n")
          .append(plain("Example: " + command.example));
      Help.sections(command).forEach((title, options) -> section(command, title, options, page));
    }
    return page.append(STATUSES).toString();
  }

  /** An option that means the same as in {@code run} is explained only there. */
  private static void section(
      Subcommand command, String title, List<Option> options, StringBuilder page) {
    page.append(".SS ").append(plain(title));
    StringJoiner shared = new StringJoiner(", ", ".PP\nAs for run: ", "\n").setEmptyValue("");
    for (Option option : options) {
      if (command != Subcommand.RUN
          && option.isForJob()
          && command.meaning(option).equals(option.help)) {
        shared.add(plain(option.dashed(option.names.getFirst())).strip());
      } else {
        page.append(".TP\n\\fB").append(plain(option.usage()));
        page.append("\\fR").append(plain(command.meaning(option)));
      }
    }
    page.append(shared);
  }

  /** One line, escaped so that man takes nothing in it for a request or a typographic sign. */
  private static String plain(String text) {
    return "\\&"
        + text.replace('\n', ' ').replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")
        + "\n";
  }
}
