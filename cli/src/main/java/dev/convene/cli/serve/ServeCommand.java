package dev.convene.cli.serve;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.CommandPool;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.os.Threads;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** {@code convene pool serve}: checks the options, opens the pool, and serves one client. */
public final class ServeCommand {
  private ServeCommand() {}

  /** Returns 0 after the end of stdin, or else the status of what has stopped it. */
  public static int run(CommandLine line) throws JobException {
    check(line);
    Consumer<String> say = line.all().has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
    line.warnings(say);
    StandardStreams streams = new StandardStreams();
    Responses responses = new Responses(streams);
    CommandSignals termination;
    Optional<Failure> cause;
    try (CommandPool pool = CommandPool.open(line, streams)) {
      Session session = new Session(line, pool.backend(), streams, responses);
      termination = pool.control(session::stop, session::signal);
      cause = serve(session, responses);
    }
    termination.await(responses.flushed(), false);
    List<String> reason =
        cause.filter(failure -> !Console.isClosedOutput(failure)).stream()
            .flatMap(failure -> failure.message().lines())
            .toList();
    termination.await(streams.say(reason), false);
    termination.reraise();
    return cause.map(Failure::status).orElse(0);
  }

  private static void check(CommandLine line) throws JobException {
    if (line.operands().size() > 1) {
      throw new JobException(
          RawText.quoted(line.operands().get(1))
              + " is too much; to serve a lasting pool, give --pool NAME");
    } else if (line.all().has(Option.POOL)) {
      ParsedJob.refuseEventLogInPool(line);
      line.only("a pool whose hosts are up already", option -> !option.isFixedAtPoolStart());
    }
    // Parse a sample job, so that a mistake in these options is not reported for every job.
    var sample = new Request.Submit(0, List.of("true"), List.of(), Stdin.NONE, Optional.empty());
    if (!Session.parse(line, sample, warning -> {}).style().files().isEmpty()) {
      throw new JobException(
          "only a job's own words can name output files, so that no job writes over another's");
    }
  }

  /** Returns when the session has ended. Its thread may stay blocked on stdin. */
  private static Optional<Failure> serve(Session session, Responses responses) {
    Threads.unawaited(
        responses.writeFailure().thenAccept(failure -> session.stop(failure, Signal.TERM)));
    Runnable unwatch = Threads.PROCESS.watch(session::threadDied);
    Threads.PROCESS.start("requests", () -> session.serve(System.in));
    Optional<Failure> cause = session.ended().join();
    unwatch.run();
    return cause;
  }
}
