package dev.convene.runtime.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.ControlServer;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolProcess;
import dev.convene.runtime.client.control.ToolAccess;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.core.head.Tolerance;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.Daemonize;
import dev.convene.runtime.os.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The entry point of a lasting pool's process, which has a session of its own. {@link PoolProcess}
 * starts it, and describes what the two say to each other.
 */
public final class PoolMain {
  private PoolMain() {}

  /** Runs the pool until it is stopped or has lost all its hosts. */
  public static int serve() throws JobException {
    BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PoolProcess.Config config = RecordCodec.readLine(PoolProcess.Config.class, stdin).orElse(null);
    if (config == null) {
      throw new JobException(
          PoolProcess.FLAG + " is for Convene's own use; see 'convene pool start'");
    }
    Daemonize.leaveSession();
    Failure stopped =
        new Failure.Unable("the pool " + RawText.quoted(config.name()) + " was stopped");
    CompletableFuture<Failure> end = new CompletableFuture<>();
    Runnable stop = () -> end.complete(stopped);
    CompletableFuture<Signal> signalled = new CompletableFuture<>();
    Threads.unawaited(signalled.thenRun(stop));
    new CommandSignals((cause, signal) -> signalled.complete(signal)).install();
    try (ControlServer server = ControlServer.claim(config.name())) {
      Optional<EventLog> log = openLog(config);
      Consumer<String> notices =
          text -> {
            log.ifPresent(open -> open.notice(text));
            notice(text);
          };
      Optional<RendezvousHead> rendezvous = Optional.empty();
      if (config.rendezvous().isPresent()) {
        rendezvous =
            Optional.of(
                RendezvousHead.ofPool(
                    config.rendezvous().get(), config.name(), config.cluster().access(), notices));
      }
      LocalPool pool =
          LocalPool.open(
              config.cluster(),
              true,
              Tolerance.LOSSES_AND_FAILED_STARTS,
              config.environment(),
              config.directory(),
              notices,
              log,
              rendezvous);
      pool.passOnSlurmSignals();
      try {
        server.listen(pool, stop, notices);
        Threads.PROCESS.start("stdin", () -> awaitConfirm(stdin, stop));
        var status = pool.status();
        Threads.unawaited(
            end.thenRun(() -> status.completeExceptionally(new JobException(stopped))));
        PoolBackend.await(status);
        if (config.tools() != ToolAccess.NONE) {
          new PoolTools(pool, config.environment(), config.directory(), notices)
              .listen(config.tools());
        }
        StandardStreams.print(PoolProcess.READY + "\n");
        Failure cause = end.applyToEither(pool.broken(), first -> first).join();
        Threads.unawaited(
            signalled.thenAccept(signal -> log.ifPresent(open -> open.gotSignal(signal))));
        int hostsStatus = end.isDone() ? 0 : cause.status();
        rendezvous.ifPresent(open -> open.end(hostsStatus, cause.message()));
        pool.close(Optional.of(cause));
        server.announceEnd(cause);
      } catch (JobException e) {
        pool.close(Optional.of(e.failure()));
        throw e;
      } catch (RuntimeException | Error e) {
        pool.close(Optional.of(new Crash(e).failure()));
        throw e;
      }
    }
    return 0;
  }

  /** A pool can do without its log, as where the home directory is read-only. */
  private static Optional<EventLog> openLog(PoolProcess.Config config) {
    try {
      return Optional.of(EventLog.open(EventLog.pathOf(config.name(), config.environment())));
    } catch (JobException e) {
      notice("the pool keeps no event log: " + e.getMessage());
      return Optional.empty();
    }
  }

  private static void notice(String text) {
    try {
      StandardStreams.print(
          PoolProcess.NOTICE + text.replace("\n", "\n" + PoolProcess.NOTICE) + "\n");
    } catch (JobException expected) {
      // The command has gone. The end of stdin stops the pool.
    }
  }

  private static void awaitConfirm(Reader stdin, Runnable stop) {
    try {
      if (stdin.read() >= 0) {
        Daemonize.leaveStreams();
        return;
      }
    } catch (IOException expected) {
      // The command has gone, as at the end of the stream.
    }
    stop.run();
  }
}
