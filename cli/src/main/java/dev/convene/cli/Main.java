package dev.convene.cli;

import dev.convene.cli.batch.BatchCommand;
import dev.convene.cli.buffer.BufferCommand;
import dev.convene.cli.jobs.JobCommands;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.trace.TraceCommand;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.control.PoolProcess;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.Crash;
import dev.convene.runtime.main.NodeMain;
import dev.convene.runtime.main.PoolMain;
import java.util.List;

/** Where the command starts. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    // Nothing is left for shutdown hooks to do, and System.exit takes milliseconds to set up a
    // logger.
    Runtime.getRuntime().halt(run(arguments));
  }

  private static int run(String[] arguments) {
    try {
      new HeapTrimmer().start();
      Caller caller = Caller.of(arguments);
      List<String> words = caller.arguments();
      List<String> rest = words.subList(Math.min(1, words.size()), words.size());
      return switch (words.isEmpty() ? "" : words.getFirst()) {
        case NodeMain.FLAG -> NodeMain.serve(caller);
        case "buffer" -> BufferCommand.run(rest);
        case PoolProcess.FLAG -> PoolMain.serve();
        case "pool" -> loosely(caller, rest, PoolCommand::run);
        case "batch" -> loosely(caller, rest, line -> BatchCommand.run(line, Main::say));
        case "ps", "top", "why", "attach", "release", "kill" ->
            loosely(caller, rest, line -> JobCommands.run(words.getFirst(), line, Main::say));
        case "trace" -> TraceCommand.run(rest, Main::say);
        case "help" -> RunCommand.help();
        case "run" -> RunCommand.run(caller, rest);
        default -> RunCommand.run(caller, words);
      };
    } catch (JobException e) {
      if (!Console.isClosedOutput(e.failure())) {
        say(e.failure().message());
      }
      return e.failure().status();
    } catch (RuntimeException | Error e) {
      Crash crash = new Crash(e);
      say(crash.failure().message());
      if (List.of(arguments).contains("--verbose")) {
        say(crash.trace());
      }
      return crash.failure().status();
    }
  }

  private interface Command {
    int run(CommandLine line) throws JobException;
  }

  private static int loosely(Caller caller, List<String> words, Command command)
      throws JobException {
    CommandLine line = CommandLine.parseLoosely(caller, words);
    return line.all().has(Option.HELP) ? RunCommand.help() : command.run(line);
  }

  static void say(String text) {
    text.lines().forEach(line -> System.err.println("convene: " + line));
  }
}
