package dev.convene.runtime.client.control;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** One caller, as the pool sees it. When it goes, its jobs end. */
final class ClientHandler {
  private final ControlServer server;
  private final ControlConnection<ControlRequest, ControlResponse> connection;
  private final Map<Integer, Job> jobs = new ConcurrentHashMap<>();
  private final Map<Integer, JobObserver.Intake> intakes = new ConcurrentHashMap<>();
  private final Map<Long, Runnable> unconsumed = new ConcurrentHashMap<>();
  private final AtomicLong serials = new AtomicLong();
  private volatile boolean gone;
  private volatile boolean awaitsExit;

  ClientHandler(
      ControlServer server, ControlConnection<ControlRequest, ControlResponse> connection) {
    this.server = server;
    this.connection = connection;
  }

  /** Returns when the caller has gone. */
  void serve() {
    try {
      connection.read(this::handle);
    } finally {
      gone = true;
      jobs.values()
          .forEach(job -> job.cancel(new Failure.Unable("its caller has gone"), Signal.TERM));
      List.copyOf(unconsumed.keySet()).forEach(this::consumed);
    }
  }

  CompletableFuture<Object> flushed() {
    return connection.flushed();
  }

  /** One that has stopped the pool is left to see the end of this process. */
  void hangUp() {
    if (!awaitsExit) {
      connection.close();
    }
  }

  private void handle(ControlRequest request) {
    int tag = request.tag();
    Optional<Job> job = Optional.ofNullable(jobs.get(tag));
    switch (request) {
      case ControlRequest.Submit submit -> submit(tag, submit.spec());
      case ControlRequest.Detach detach -> server.detach(detach, connection::send);
      case ControlRequest.Cancel cancel ->
          job.ifPresent(own -> own.cancel(cancel.cause(), cancel.signal()));
      case ControlRequest.SendSignal send -> job.ifPresent(own -> own.signal(send.signal()));
      case ControlRequest.Consumed consumed -> consumed(consumed.serial());
      case ControlRequest.Input input ->
          Optional.ofNullable(intakes.get(tag))
              .ifPresent(
                  intake ->
                      intake.offer(
                          input.bytes(),
                          wanted -> connection.send(new ControlResponse.InputWanted(tag, wanted))));
      case ControlRequest.Status _ ->
          answer(tag, server.engine().status(), status -> new ControlResponse.Status(tag, status));
      case ControlRequest.Inspect inspect ->
          answer(
              tag,
              server.engine().survey(inspect.job(), inspect.inspectRequest()),
              inspection -> new ControlResponse.Inspected(tag, inspection));
      case ControlRequest.Kill kill ->
          answer(
              tag,
              server.engine().kill(kill.job(), kill.signal(), kill.ranks()),
              inspection -> new ControlResponse.Inspected(tag, inspection));
      case ControlRequest.Follow follow ->
          track(tag, server.engine().follow(follow.job(), new RemoteObserver(tag, 0)));
      case ControlRequest.Stop _ -> {
        awaitsExit = true;
        server.stop();
      }
    }
  }

  private void submit(int tag, JobSpec spec) {
    // The pool's own stdin is nobody's.
    Job job =
        server
            .engine()
            .submit(
                spec.streams(spec.streams().stdin(new Stdin(spec.streams().stdin().rank(), false))),
                new RemoteObserver(tag, 0));
    track(tag, job);
  }

  private void track(int tag, Job job) {
    jobs.put(tag, job);
    answer(
        tag,
        job.result(),
        result -> {
          jobs.remove(tag);
          intakes.remove(tag);
          return new ControlResponse.Ended(tag, result);
        });
  }

  private <T> void answer(
      int tag, CompletableFuture<T> future, Function<T, ControlResponse> response) {
    var _ =
        future.whenComplete(
            (value, error) ->
                connection.send(
                    error == null
                        ? response.apply(value)
                        : new ControlResponse.Ended(tag, JobResult.of(failureOf(error)))));
  }

  private static Failure failureOf(Throwable error) {
    return (error instanceof CompletionException ? error.getCause() : error)
            instanceof JobException known
        ? known.failure()
        : new Failure.Unable(error.toString());
  }

  private void consumed(long serial) {
    Runnable receipt = unconsumed.remove(serial);
    if (receipt != null) {
      receipt.run();
    }
  }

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
    public void input(Intake intake) {
      intakes.put(tag, intake);
      connection.send(new ControlResponse.InputWanted(tag, true));
    }

    @Override
    public void output(Output output, Runnable consumed) {
      long serial = serials.incrementAndGet();
      unconsumed.put(serial, consumed);
      connection.send(new ControlResponse.Wrote(tag, job, serial, output));
      if (gone) {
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
    public void detail(String text) {
      connection.send(new ControlResponse.Notice(tag, job, Message.NoticeLevel.DETAIL, text));
    }
  }
}
