package dev.convene.cli.options;

/** Writes convene(1), in the macros of man, for the archive that users unpack. */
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

  /** Takes the version. */
  public static void main(String[] arguments) {
    System.out.print(text(arguments[0]));
  }

  static String text(String version) {
    StringBuilder page = new StringBuilder();
    page.append(".TH CONVENE 1 \"\" \"Convene ").append(version).append("\"\n.nh\n.ad l\n");
    page.append(".SH NAME\nconvene \\- run the ranks of a parallel job\n.SH SYNOPSIS\n.nf\n");
    Help.SYNOPSIS.forEach(line -> page.append(plain(line)));
    page.append(".fi\n.SH DESCRIPTION\n")
        .append(plain(Help.DESCRIPTION.strip().replace('\n', ' ')));
    page.append(".SH OPTIONS\n");
    for (Option.Topic topic : Option.Topic.values()) {
      page.append(".SS ").append(plain(topic.title));
      for (Option option : Help.of(topic)) {
        page.append(".TP\n\\fB").append(plain(Help.usage(option, "")));
        page.append("\\fR").append(plain(option.help));
      }
    }
    return page.append(STATUSES).toString();
  }

  /** A line in which nothing is taken for a request, an escape or a typographic sign. */
  private static String plain(String text) {
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq") + "\n";
  }
}
