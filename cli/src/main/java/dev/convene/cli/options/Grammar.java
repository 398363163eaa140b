package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** The words of a subcommand that shares no option with a launch, and so can afford picocli. */
public final class Grammar {
  private Grammar() {}

  /** Gives nothing if they asked for help, which has then been shown. */
  public static Optional<ParseResult> parse(CommandSpec spec, List<String> arguments)
      throws JobException {
    spec.addOption(
        OptionSpec.builder("-h", "--help").usageHelp(true).description("show this text").build());
    picocli.CommandLine grammar =
        new picocli.CommandLine(spec).setExpandAtFiles(false).setOverwrittenOptionsAllowed(true);
    try {
      ParseResult words = grammar.parseArgs(arguments.toArray(String[]::new));
      if (words.isUsageHelpRequested()) {
        grammar.usage(System.out);
        return Optional.empty();
      }
      return Optional.of(words);
    } catch (ParameterException e) {
      throw new JobException(mistake(spec, e));
    }
  }

  /** Words it as the commands that parse for themselves do. */
  private static String mistake(CommandSpec spec, ParameterException e) {
    String help = "see " + spec.name() + " --help";
    return switch (e) {
      case UnmatchedArgumentException extra when extra.isUnknownOption() -> {
        String flag = extra.getUnmatched().getFirst().split("=", 2)[0];
        List<String> names = spec.options().stream().map(o -> bare(o.longestName())).toList();
        yield "unknown option "
            + RawText.quoted(flag)
            + "; "
            + Spelling.closest(bare(flag), names)
                .map(meant -> "did you mean --" + meant + "?")
                .orElse(help);
      }
      case UnmatchedArgumentException extra ->
          RawText.quoted(extra.getUnmatched().getFirst()) + " is too much; " + help;
      case MissingParameterException absent
          when absent.getMissing().getFirst() instanceof OptionSpec option ->
          "%s needs a value: %<s %s".formatted(option.longestName(), option.paramLabel());
      case MissingParameterException absent ->
          absent.getMissing().getFirst().paramLabel() + " is missing; " + help;
      default -> RawText.printable(String.valueOf(e.getMessage())) + "; " + help;
    };
  }

  private static String bare(String flag) {
    return flag.replaceFirst("^-+", "");
  }
}
