package dev.convene.cli.trace;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.Grammar;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Times;
import dev.convene.trace.TraceFolder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParseResult;

/** The words of {@code convene trace}. */
public final class TraceCommand {
  private static final String FROM = "--from";
  private static final String TO = "--to";

  private TraceCommand() {}

  /** Runs it with the words that follow {@code trace}, and gives the exit status. */
  public static int run(List<String> arguments, Consumer<String> say) throws JobException {
    ParseResult words = Grammar.parse(grammar(), arguments).orElse(null);
    if (words == null) {
      return 0;
    }
    Duration from = moment(words, FROM, Duration.ZERO);
    Duration to = moment(words, TO, TraceAnalysis.NO_LIMIT);
    if (to.compareTo(from) <= 0) {
      throw new JobException(TO + " must be later than " + FROM);
    }
    String name = words.matchedPositionalValue(0, "");
    TraceFolder.Conclusions conclusions = TraceAnalysis.analyze(begun(name), from, to);
    conclusions.notes().forEach(note -> say.accept(RawText.printable(note)));
    conclusions.headlines().forEach(line -> System.out.println(RawText.printable(line)));
    return 0;
  }

  private static TraceFolder begun(String name) throws JobException {
    TraceFolder folder = TraceAnalysis.folder(name);
    try {
      if (folder.isBegun()) {
        return folder;
      }
    } catch (IOException e) {
      throw new JobException(TraceAnalysis.reason(e));
    }
    throw new JobException(
        RawText.quoted(name) + " holds no trace; make one with convene --trace DIR PROGRAM");
  }

  private static Duration moment(ParseResult words, String flag, Duration otherwise)
      throws JobException {
    String text = words.matchedOptionValue(flag, null);
    if (text == null) {
      return otherwise;
    }
    Duration time =
        Times.parse(text)
            .orElseThrow(
                () ->
                    new JobException(
                        flag + " needs " + Times.WANTED + ", not " + RawText.quoted(text)));
    return time.compareTo(TraceAnalysis.NO_LIMIT) < 0 ? time : TraceAnalysis.NO_LIMIT;
  }

  private static CommandSpec grammar() {
    CommandSpec spec = CommandSpec.create().name("convene trace");
    spec.usageMessage()
        .description("Makes report.html, trace.json and summary.json from a job's logs.", "");
    spec.addPositional(
        PositionalParamSpec.builder()
            .paramLabel("DIR")
            .index("0")
            .required(true)
            .type(String.class)
            .description("what was given to --trace")
            .build());
    spec.addOption(time(FROM, "begin the timelines so long after the first rank began"));
    spec.addOption(time(TO, "end them then; the totals are always of the whole job"));
    return spec;
  }

  private static OptionSpec time(String flag, String help) {
    return OptionSpec.builder(flag).paramLabel("TIME").type(String.class).description(help).build();
  }
}
