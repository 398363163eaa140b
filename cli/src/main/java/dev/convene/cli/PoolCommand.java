package dev.convene.cli;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.PoolReport;
import dev.convene.cli.format.Table;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolProcess;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.pool.Pool;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** {@code convene pool start|stop|status [NAME]}. */
final class PoolCommand {
  private static final String DEFAULT = "default";

  private PoolCommand() {}

  static int run(CommandLine line) throws JobException {
    List<String> operands = line.operands();
    if (operands.isEmpty() || operands.size() > 2) {
      throw new JobException("usage: convene pool start|stop|status [NAME]");
    }
    Optional<String> name = operands.stream().skip(1).findFirst();
    switch (operands.getFirst()) {
      case "start" ->
          start(
              line.only("pool start", option -> option.isForPoolStart() || option == Option.QUIET),
              name.orElse(DEFAULT));
      case "stop" -> {
        line.only("pool stop", option -> option == Option.QUIET);
        stop(name);
      }
      case "status" -> status(line.only("pool status", option -> option == Option.JSON), name);
      default ->
          throw new JobException(
              "a pool can start, stop or give its status, not "
                  + RawText.quoted(operands.getFirst()));
    }
    return 0;
  }

  private static void start(CommandLine line, String name) throws JobException {
    Caller caller = line.caller();
    Consumer<String> say = line.all().has(Option.QUIET) ? text -> {} : Main::say;
    PoolProcess.start(
        ParsedJob.launcher(caller),
        new PoolProcess.Config(
            name,
            ParsedJob.cluster(line),
            caller.environment(),
            caller.directory(),
            line.all().has(Option.ALLOW_TOOLS)),
        say);
    PoolStatus status = statusOf(name);
    say.accept(
        "the pool "
            + RawText.quoted(name)
            + " is ready, with "
            + Table.count(status.slots(), "slot")
            + " on "
            + Table.count(status.hosts().size(), "host"));
  }

  /** With no name: the only pool, or else the default one. */
  private static void stop(Optional<String> name) throws JobException {
    List<String> running = name.isPresent() ? List.of() : RemotePool.pools();
    if (running.size() > 1 && !running.contains(DEFAULT)) {
      throw new JobException("say which pool to stop: " + String.join(", ", running));
    }
    try (RemotePool pool =
        RemotePool.connect(name.orElse(running.size() == 1 ? running.getFirst() : DEFAULT))) {
      pool.stop();
    }
  }

  /** With no name: all of them. */
  private static void status(CommandLine line, Optional<String> name) throws JobException {
    List<String> running = name.isPresent() ? List.of() : RemotePool.pools();
    for (String each : running.isEmpty() ? List.of(name.orElse(DEFAULT)) : running) {
      PoolReport report = new PoolReport(each, statusOf(each));
      StandardStreams.print(line.all().has(Option.JSON) ? report.json() : report.text());
    }
  }

  private static PoolStatus statusOf(String name) throws JobException {
    try (Pool pool = Pool.connect(name)) {
      return pool.status();
    }
  }
}
