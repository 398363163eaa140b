package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Starts other jobs, and connects to them. {@link Pmix#jobs} gives it. */
public final class Jobs {
  private final ServerConnection connection;
  private final ValueCache values;

  Jobs(ServerConnection connection, ValueCache values) {
    this.connection = connection;
    this.values = values;
  }

  /** The process that spawned this job, if one did. */
  public Optional<Proc> parent() {
    return values
        .reservedValue(values.self(), PMIX_PARENT_ID)
        .filter(Proc.class::isInstance)
        .map(Proc.class::cast);
  }

  /** Starts one job of these programs, and returns its name once its ranks have been started. */
  public String spawn(App... apps) {
    return ServerCall.await(spawnAsync(apps));
  }

  /**
   * As {@link #spawn(App...)}, waiting no longer than the limit. The job may start all the same.
   */
  public String spawn(Duration limit, App... apps) {
    return ServerCall.await(spawnAsync(limit, apps));
  }

  /** Starts a {@link #spawn(App...)}. */
  public CompletableFuture<String> spawnAsync(App... apps) {
    return start(List.of(apps), Optional.empty());
  }

  /** Starts a {@link #spawn(Duration, App...)}. */
  public CompletableFuture<String> spawnAsync(Duration limit, App... apps) {
    return start(List.of(apps), Optional.of(limit));
  }

  /**
   * Waits until all these processes, the caller among them, have asked the same. They can then get
   * each other's facts and committed values. {@link Proc#all} stands for every rank of a job.
   */
  public void connect(List<Proc> participants) {
    ServerCall.await(connectAsync(participants));
  }

  /** As {@link #connect(List)}, waiting no longer than the limit. */
  public void connect(List<Proc> participants, Duration limit) {
    ServerCall.await(connectAsync(participants, limit));
  }

  /** Starts a {@link #connect(List)}. */
  public CompletableFuture<Void> connectAsync(List<Proc> participants) {
    return join(participants, Optional.empty());
  }

  /** Starts a {@link #connect(List, Duration)}. */
  public CompletableFuture<Void> connectAsync(List<Proc> participants, Duration limit) {
    return join(participants, Optional.of(limit));
  }

  /** Undoes a connect, once all of its participants have asked for that. */
  public void disconnect(List<Proc> participants) {
    ServerCall.await(disconnectAsync(participants));
  }

  /** As {@link #disconnect(List)}, waiting no longer than the limit. */
  public void disconnect(List<Proc> participants, Duration limit) {
    ServerCall.await(disconnectAsync(participants, limit));
  }

  /** Starts a {@link #disconnect(List)}. */
  public CompletableFuture<Void> disconnectAsync(List<Proc> participants) {
    return part(List.copyOf(participants), Optional.empty());
  }

  /** Starts a {@link #disconnect(List, Duration)}. */
  public CompletableFuture<Void> disconnectAsync(List<Proc> participants, Duration limit) {
    return part(List.copyOf(participants), Optional.of(limit));
  }

  // The limit is not sent: to a server, the time limit of a spawn is that of the job's whole run.
  private CompletableFuture<String> start(List<App> apps, Optional<Duration> limit) {
    if (apps.isEmpty()) {
      throw new IllegalArgumentException("a spawn needs a program");
    }
    PmixRequest spawn =
        new PmixRequest.Spawn(Directives.NONE, apps.stream().map(App::toProgram).toList());
    return new ServerCall("spawn " + apps, limit).send(connection, spawn, Replies::spawned);
  }

  private CompletableFuture<Void> join(List<Proc> participants, Optional<Duration> limit) {
    ServerCall call = new ServerCall("connect", limit);
    return call.send(
            connection,
            new PmixRequest.Connect(NameLimits.procs(participants), call.directives()),
            Replies::connected)
        .thenAccept(
            others -> {
              others.forEach(values::addJob);
              values.expire();
            });
  }

  private CompletableFuture<Void> part(List<Proc> participants, Optional<Duration> limit) {
    ServerCall call = new ServerCall("disconnect", limit);
    return call.send(
            connection,
            new PmixRequest.Disconnect(NameLimits.procs(participants), call.directives()))
        .thenRun(
            () -> {
              participants.forEach(participant -> values.removeJob(participant.job()));
              values.expire();
            });
  }
}
