package dev.convene.runtime.client.control;

import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.SlurmSignals;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.Threads;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** The server's side of one client's connection. When the connection ends, so do its jobs. */
final class ClientHandler {
  final ControlConnection<ControlRequest, ControlResponse> connection;

  private final PoolBackend backend;
  private final Runnable stop;
  private final Consumer<String> notices;
  private final MemoryBudget.Account memory = Linux.MEMORY.account();
  private final DetachedJobs detached;

  // The control loop and the pool's thread both use these.
  private final Map<Integer, Job> jobs = new ConcurrentHashMap<>();
  private final Map<Integer, JobObserver.Intake> intakes = new ConcurrentHashMap<>();
  private final Map<Long, Runnable> unconsumed = new ConcurrentHashMap<>();
  private final Set<CompletableFuture<?>> waits = ConcurrentHashMap.newKeySet();
  private final AtomicLong serials = new AtomicLong();

  private volatile boolean awaitsExit;

  ClientHandler(
      Clock loop,
      Connection socket,
      PoolBackend backend,
      Runnable stop,
      Consumer<String> notices,
      DetachedJobs detached) {
    this.notices = notices;
    this.backend = backend;
    this.stop = stop;
    this.detached = detached;
    connection =
        new ControlConnection<>(
            loop, socket, ControlRequest.class, ControlResponse.class, this::handle);
    connection.drawOn(memory, () -> refuse(ControlResponse.CONNECTION));
    Threads.unawaited(connection.ended().thenRun(this::clientGone));
  }

  /** A rank cannot inherit the client's stdin, and the pool's own stdin belongs to no job. */
  static JobSpec withPipedStdin(JobSpec spec) {
    return spec.streams(spec.streams().stdin(new Stdin(spec.streams().stdin().rank(), false)));
  }

  /** A client that has sent Stop stays connected, so that it sees when this process exits. */
  void close() {
    if (!awaitsExit) {
      connection.close();
    }
  }

  void announceEnd(Failure cause) {
    if (!awaitsExit) {
      connection.send(new ControlResponse.Ended(ControlResponse.CONNECTION, JobResult.of(cause)));
    }
  }

  private void clientGone() {
    Failure cause = new Failure.Unable("its caller has gone");
    jobs.values().forEach(job -> job.cancel(cause, Signal.TERM));
    unconsumed.keySet().forEach(this::consumed);
    waits.forEach(wait -> wait.cancel(false));
  }

  private void handle(ControlRequest request) {
    int tag = request.tag();
    Optional<Job> job = Optional.ofNullable(jobs.get(tag));
    switch (request) {
      case ControlRequest.Submit submit ->
          admit(
              tag,
              submit.spec(),
              () ->
                  track(
                      tag,
                      backend.submit(withPipedStdin(submit.spec()), new RemoteObserver(tag, 0))));
      case ControlRequest.Follow follow -> {
        var _ = track(tag, backend.follow(follow.job(), new RemoteObserver(tag, 0)));
      }
      case ControlRequest.Detach detach -> admit(tag, detach.spec(), () -> detach(tag, detach));
      case ControlRequest.Wait wait -> awaitDetached(tag, wait.job());
      case ControlRequest.Cancel cancel ->
          job.ifPresent(own -> own.cancel(cancel.cause(), cancel.signal()));
      case ControlRequest.SendSignal send -> job.ifPresent(own -> own.signal(send.signal()));
      case ControlRequest.SlurmSignal(int _, String slurmJob, Signal signal) -> {
        // After an ending signal, the client cancels its jobs itself.
        if (!backend.slurmSignal(slurmJob, signal) && !SlurmSignals.ENDING.contains(signal)) {
          jobs.values().forEach(own -> own.signal(signal));
        }
      }
      case ControlRequest.Consumed consumed -> consumed(consumed.serial());
      case ControlRequest.Input input -> offer(tag, input.bytes());
      case ControlRequest.Status _ ->
          respond(tag, backend.snapshot(), pool -> new ControlResponse.Status(tag, pool));
      case ControlRequest.Grow grow ->
          respond(
              tag, backend.grow(grow.hosts()), growth -> new ControlResponse.Grown(tag, growth));
      case ControlRequest.Drain drain ->
          respond(
              tag, backend.drain(drain.hosts()), hosts -> new ControlResponse.Draining(tag, hosts));
      case ControlRequest.Inspect inspect ->
          inspected(tag, backend.inspect(inspect.job(), inspect.request()));
      case ControlRequest.Kill kill ->
          inspected(tag, backend.kill(kill.job(), kill.signal(), kill.ranks()));
      case ControlRequest.Ping _ -> connection.send(new ControlResponse.Pong(tag));
      case ControlRequest.Stop _ -> {
        awaitsExit = true;
        stop.run();
      }
    }
  }

  /** Starts a job if there is memory to keep its specification until it ends. */
  private void admit(int tag, JobSpec spec, Supplier<CompletableFuture<JobResult>> start) {
    long size =
        connection.lastLength() + spec.apps().stream().mapToLong(ClientHandler::overhead).sum();
    if (memory.tryTake(size)) {
      Threads.unawaited(start.get().whenComplete((_, _) -> memory.give(size)));
    } else {
      refuse(tag);
    }
  }

  /** What a program's objects take beyond their texts. */
  private static long overhead(App app) {
    Environment variables = app.environment();
    int count =
        variables.inherited().size() + variables.chosen().size() + variables.withheld().size();
    return 2048 + 160L * count + 64L * app.command().size();
  }

  private void refuse(int tag) {
    String why = "the pool cannot take the job: " + Linux.MEMORY.shortage(Invocation.hostName());
    connection.send(new ControlResponse.Ended(tag, JobResult.of(new Failure.Unable(why))));
  }

  private CompletableFuture<JobResult> detach(int tag, ControlRequest.Detach request) {
    CompletableFuture<JobResult> end =
        detached.run(request, backend, notices, new RemoteObserver(tag, 0)::accepted);
    // The client still waits for this only if the pool has refused the job.
    respond(tag, end, result -> new ControlResponse.Ended(tag, result));
    return end;
  }

  @SuppressWarnings("UndefinedEquals") // A CompletableFuture equals only itself.
  private void awaitDetached(int tag, int job) {
    CompletableFuture<JobResult> wait = detached.await(job);
    waits.add(wait);
    Threads.unawaited(wait.whenComplete((_, _) -> waits.remove(wait)));
    respond(tag, wait, result -> new ControlResponse.Waited(tag, result));
  }

  private void offer(int tag, byte[] bytes) {
    JobObserver.Intake intake = intakes.get(tag);
    if (intake != null) {
      intake.offer(bytes, wanted -> connection.send(new ControlResponse.InputWanted(tag, wanted)));
    }
  }

  private void inspected(int tag, CompletableFuture<Inspection> future) {
    respond(tag, future, inspection -> new ControlResponse.Inspected(tag, inspection));
  }

  private CompletableFuture<JobResult> track(int tag, Job job) {
    jobs.put(tag, job);
    respond(
        tag,
        job.result(),
        result -> {
          jobs.remove(tag);
          intakes.remove(tag);
          return new ControlResponse.Ended(tag, result);
        });
    return job.result();
  }

  private <T> void respond(
      int tag, CompletableFuture<T> future, Function<T, ControlResponse> response) {
    Threads.unawaited(
        future.whenComplete(
            (value, error) ->
                connection.send(
                    error == null
                        ? response.apply(value)
                        : new ControlResponse.Ended(
                            tag, JobResult.of(PoolBackend.failureOf(error))))));
  }

  private void consumed(long serial) {
    Runnable release = unconsumed.remove(serial);
    if (release != null) {
      release.run();
    }
  }

  /** Sends what a job does to the client. {@code job} is as in {@link ControlResponse}. */
  private final class RemoteObserver implements JobObserver {
    private final int tag;
    private final int job;

    RemoteObserver(int tag, int job) {
      this.tag = tag;
      this.job = job;
    }

    @Override
    public void accepted(int id) {
      connection.send(new ControlResponse.Accepted(tag, id));
    }

    @Override
    public void placed(Placement placement) {
      connection.send(new ControlResponse.Placed(tag, job, placement));
    }

    @Override
    public JobObserver spawned(int child) {
      return new RemoteObserver(tag, child);
    }

    @Override
    public void tagLines(boolean withRank, boolean withTime) {
      connection.send(new ControlResponse.TagLines(tag, job, withRank, withTime));
    }

    @Override
    public void input(Intake intake) {
      intakes.put(tag, intake);
      connection.send(new ControlResponse.InputWanted(tag, true));
    }

    @Override
    public void output(Output output, Runnable consumed) {
      sendAndAwait(serial -> new ControlResponse.Wrote(tag, job, serial, output), consumed);
    }

    @Override
    public void restarting(JobResult failed, Runnable proceed) {
      sendAndAwait(serial -> new ControlResponse.Restarting(tag, serial, failed), proceed);
    }

    /** Runs {@code then} when the client has answered with Consumed, or is gone. */
    private void sendAndAwait(LongFunction<ControlResponse> response, Runnable then) {
      long serial = serials.incrementAndGet();
      unconsumed.put(serial, then);
      connection.send(response.apply(serial));
      if (connection.ended().isDone()) {
        consumed(serial);
      }
    }

    @Override
    public void exited(int rank, Exit exit) {
      connection.send(new ControlResponse.Exited(tag, job, rank, exit));
    }

    @Override
    public void notice(String text) {
      connection.send(new ControlResponse.Notice(tag, job, Message.NoticeLevel.NORMAL, text));
    }

    @Override
    public void answer(String text) {
      connection.send(new ControlResponse.Notice(tag, job, Message.NoticeLevel.REQUESTED, text));
    }

    @Override
    public void progress(String text) {
      connection.send(new ControlResponse.Notice(tag, job, Message.NoticeLevel.PROGRESS, text));
    }

    @Override
    public void detail(String text) {
      connection.send(new ControlResponse.Notice(tag, job, Message.NoticeLevel.DETAIL, text));
    }
  }
}
