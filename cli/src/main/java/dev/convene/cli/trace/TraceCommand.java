package dev.convene.cli.trace;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Times;
import dev.convene.trace.TraceFolder;
import java.io.IOException;
import java.time.Duration;

/** {@code convene trace DIR}: makes the report again from the logs of a traced job. */
public final class TraceCommand {
  private TraceCommand() {}

  public static int run(CommandLine line) throws JobException {
    String name = line.operand();
    Duration from = time(line, Option.FROM, Duration.ZERO);
    Duration to = time(line, Option.TO, TraceAnalysis.NO_LIMIT);
    if (to.compareTo(from) <= 0) {
      throw new JobException("--to must be later than --from");
    }
    for (String headline : TraceAnalysis.analyze(existing(name), from, to)) {
      StandardStreams.print(headline + "\n");
    }
    return 0;
  }

  private static TraceFolder existing(String name) throws JobException {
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

  /** Unlike a timer's limit, this time is not rounded to milliseconds. */
  private static Duration time(CommandLine line, Option option, Duration otherwise)
      throws JobException {
    Setting setting = line.all().last(option).orElse(null);
    Duration time =
        setting == null
            ? otherwise
            : Times.parse(setting.text()).orElseThrow(() -> setting.needs(Times.WANTED));
    return time.compareTo(TraceAnalysis.NO_LIMIT) < 0 ? time : TraceAnalysis.NO_LIMIT;
  }
}
