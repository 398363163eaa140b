package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.main.LocalPool;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The pool of a command that runs many jobs: one of its own, or the one that --pool names. */
public record CommandPool(
    PoolBackend backend, List<Signal> forwarded, Optional<EventLog> events, StandardStreams streams)
    implements AutoCloseable {

  public static CommandPool open(CommandLine line, StandardStreams streams) throws JobException {
    Consumer<String> warn = line.all().has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
    List<Signal> forwarded = SignalOptions.forwarded(line, warn);
    if (line.all().has(Option.POOL)) {
      String name = line.all().last(Option.POOL).orElseThrow().text();
      return new CommandPool(RunningPools.connect(name), forwarded, Optional.empty(), streams);
    }
    Caller caller = line.caller();
    Cluster cluster = ParsedJob.cluster(line, warn);
    Optional<EventLog> events = ParsedJob.eventLog(line);
    Consumer<String> say = text -> streams.say(text.lines().toList(), () -> {});
    LocalPool own =
        LocalPool.open(cluster, true, caller.environment(), caller.directory(), say, events);
    return new CommandPool(own, forwarded, events, streams);
  }

  /**
   * From now on, signals and commands such as {@code convene kill} reach the command's jobs.
   *
   * @param cancel ends all jobs, with a failure and the signal for their ranks
   * @param signal passes a signal on to the ranks that run
   */
  public CommandSignals control(BiConsumer<Failure, Signal> cancel, Consumer<Signal> signal) {
    if (backend instanceof LocalPool own) {
      Runnable stop = () -> cancel.accept(new Failure.Cancelled(Signal.TERM), Signal.TERM);
      var _ = own.listenUnnamed(PoolKind.BATCH, stop);
    }
    CommandSignals termination =
        new CommandSignals(
            (cause, received) -> {
              events.ifPresent(log -> log.gotSignal(received));
              cancel.accept(cause, received);
            });
    termination.install();
    CommandSignals.handleSuspend(signal, backend::suspend);
    CommandSignals.forward(forwarded, signal);
    CommandSignals.forwardFromSlurm(backend);
    return termination;
  }

  /** Ends the jobs, and says if the event log lacks any events. */
  @Override
  public void close() {
    backend.close();
    events.flatMap(EventLog::loss).ifPresent(streams::notice);
  }
}
