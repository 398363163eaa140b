package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The words of a subcommand that shares no option with a launch, and so can afford picocli. */
public final class Grammar {
  private Grammar() {}

  /** Gives nothing if they asked for help, which has then been shown. */
  public static Optional<ParseResult> parse(CommandSpec spec, List<String> arguments)
      throws JobException {
    spec.addOption(
        OptionSpec.builder("-h", "--help").usageHelp(true).description("show this text").build());
    picocli.CommandLine grammar = new picocli.CommandLine(spec).setExpandAtFiles(false);
    try {
      ParseResult words = grammar.parseArgs(arguments.toArray(String[]::new));
      if (words.isUsageHelpRequested()) {
        grammar.usage(System.out);
        return Optional.empty();
      }
      return Optional.of(words);
    } catch (ParameterException e) {
      throw new JobException(
          RawText.printable(String.valueOf(e.getMessage())) + "; see " + spec.name() + " --help");
    }
  }
}
