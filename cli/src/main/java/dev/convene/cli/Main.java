package dev.convene.cli;

import dev.convene.cli.buffer.BufferCommand;
import dev.convene.runtime.Caller;
import dev.convene.runtime.Foreground;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;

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
      Caller caller = Caller.of(arguments);
      if (arguments.length > 0 && arguments[0].equals("buffer")) {
        return BufferCommand.run(caller.arguments().subList(1, arguments.length));
      }
      CommandLine line = CommandLine.parse(caller);
      if (line.has(Option.HELP)) {
        return print(Help.text());
      } else if (line.has(Option.VERSION)) {
        return print("convene " + Main.class.getPackage().getImplementationVersion() + "\n");
      }
      return Foreground.run(line.job(), line.style());
    } catch (JobException e) {
      System.err.println("convene: " + e.failure().message());
      return e.failure().status();
    }
  }

  private static int print(String text) {
    System.out.print(text);
    return System.out.checkError() ? Failure.CANNOT : 0;
  }
}
