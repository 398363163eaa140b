package dev.convene.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A start as on a worker thread: the process begins later, and its Node hears of it later still.
 */
final class SimStart implements Processes.Start {
  private final SimHost host;
  private final SimClock clock;
  private final Processes.StartOptions options;
  private final Processes.Observer observer;
  private final Map<String, String> environment;
  private final Stalls.Exec stall;
  private Clock.Timer stalled = Clock.Timer.NONE;
  private boolean killed;
  private boolean begun;

  SimStart(
      SimHost host,
      Processes.ProgramSpec spec,
      Processes.StartOptions options,
      Stalls stalls,
      Processes.Observer observer) {
    this.host = host;
    this.options = options;
    this.observer = observer;
    clock = host.clock();
    environment = new LinkedHashMap<>(spec.environment());
    options
        .variables()
        .forEach(
            (name, value) ->
                assertThat(environment.put(name, value)).as("%s is set twice", name).isNull());
    stall =
        environment.getOrDefault("CONVENE_JOB", "").endsWith("@1")
            ? stalls.execs.get(options.rank())
            : null;
    if (stall == null) {
      clock.shortly(this::exec);
    } else {
      stalled = Stalls.after(clock, stall.time(), this::exec);
    }
  }

  @Override
  public int pid() {
    return begun ? 0 : 1000 + options.rank();
  }

  @Override
  public void kill() {
    if (!begun && !killed && stall != null && stall.killable()) {
      stalled.cancel();
      clock.shortly(this::exec);
    }
    killed |= !begun;
  }

  private void exec() {
    begun = true;
    if (environment.containsKey(SimHost.EXEC_FAILS + options.rank())) {
      observer.failed(
          new JobException(Failure.CANNOT_EXECUTE, "rank " + options.rank() + " cannot exec"));
      return;
    }
    CompletableFuture<Exit> exit = new CompletableFuture<>();
    SimProcess process = host.exec(options, environment, exit::complete);
    if (killed) {
      process.killInExec();
    }
    Runnable report =
        () -> {
          observer.started(process);
          var _ = exit.thenAccept(ended -> clock.soon(() -> observer.exited(ended)));
        };
    String millis = environment.get(SimHost.START_MILLIS);
    if (millis == null) {
      clock.shortly(report);
    } else {
      clock.after(Duration.ofMillis(Long.parseLong(millis)), report);
    }
  }
}
