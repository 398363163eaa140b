package dev.convene.runtime.control;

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
import dev.convene.runtime.message.Message;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** One caller, as the pool sees it. When it goes, its jobs end. */
final class Visitor {
  private final Server server;
  private final Line<Call, News> line;
  private final Map<Integer, Job> jobs = new ConcurrentHashMap<>();
  private final Map<Integer, JobObserver.Intake> intakes = new ConcurrentHashMap<>();
  private final Map<Long, Runnable> unconsumed = new ConcurrentHashMap<>();
  private final AtomicLong serials = new AtomicLong();
  private volatile boolean gone;
  private volatile boolean awaitsExit;

  Visitor(Server server, Line<Call, News> line) {
    this.server = server;
    this.line = line;
  }

  /** Returns when the caller has gone. */
  void serve() {
    try {
      line.read(this::handle);
    } finally {
      gone = true;
      jobs.values()
          .forEach(job -> job.cancel(new Failure.Unable("its caller has gone"), Signal.TERM));
      List.copyOf(unconsumed.keySet()).forEach(this::consumed);
    }
  }

  CompletableFuture<Object> flushed() {
    return line.flushed();
  }

  /** One that has stopped the pool is left to see the end of this process. */
  void hangUp() {
    if (!awaitsExit) {
      line.close();
    }
  }

  private void handle(Call call) {
    int tag = call.tag();
    Optional<Job> job = Optional.ofNullable(jobs.get(tag));
    switch (call) {
      case Call.Submit submit -> submit(tag, submit.spec());
      case Call.Detach detach -> server.detach(detach, line::send);
      case Call.Cancel cancel -> job.ifPresent(own -> own.cancel(cancel.cause(), cancel.signal()));
      case Call.Forward forward -> job.ifPresent(own -> own.signal(forward.signal()));
      case Call.Consumed consumed -> consumed(consumed.serial());
      case Call.Input input ->
          Optional.ofNullable(intakes.get(tag))
              .ifPresent(
                  intake ->
                      intake.offer(
                          input.bytes(), wanted -> line.send(new News.Hungry(tag, wanted))));
      case Call.Status _ ->
          answer(tag, server.engine().status(), status -> new News.Status(tag, status));
      case Call.Look look ->
          answer(
              tag,
              server.engine().survey(look.job(), look.errand()),
              survey -> new News.Found(tag, survey));
      case Call.Kill kill ->
          answer(
              tag,
              server.engine().kill(kill.job(), kill.signal(), kill.ranks()),
              survey -> new News.Found(tag, survey));
      case Call.Follow follow ->
          track(tag, server.engine().follow(follow.job(), new Messenger(tag, 0)));
      case Call.Stop _ -> {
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
                new Messenger(tag, 0));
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
          return new News.Ended(tag, result);
        });
  }

  private <T> void answer(int tag, CompletableFuture<T> future, Function<T, News> news) {
    var _ =
        future.whenComplete(
            (value, error) ->
                line.send(
                    error == null
                        ? news.apply(value)
                        : new News.Ended(tag, JobResult.of(failureOf(error)))));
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

  private final class Messenger implements JobObserver {
    private final int tag;
    private final int job;

    Messenger(int tag, int job) {
      this.tag = tag;
      this.job = job;
    }

    @Override
    public void accepted(int id) {
      line.send(new News.Accepted(tag, id));
    }

    @Override
    public void placed(Placement placement) {
      line.send(new News.Placed(tag, job, placement));
    }

    @Override
    public JobObserver spawned(int child) {
      return new Messenger(tag, child);
    }

    @Override
    public void input(Intake intake) {
      intakes.put(tag, intake);
      line.send(new News.Hungry(tag, true));
    }

    @Override
    public void output(Output output, Runnable consumed) {
      long serial = serials.incrementAndGet();
      unconsumed.put(serial, consumed);
      line.send(new News.Wrote(tag, job, serial, output));
      if (gone) {
        consumed(serial);
      }
    }

    @Override
    public void exited(int rank, Exit exit) {
      line.send(new News.Exited(tag, job, rank, exit));
    }

    @Override
    public void notice(String text) {
      line.send(new News.Notice(tag, job, Message.Tone.NEWS, text));
    }

    @Override
    public void answer(String text) {
      line.send(new News.Notice(tag, job, Message.Tone.ANSWER, text));
    }

    @Override
    public void detail(String text) {
      line.send(new News.Notice(tag, job, Message.Tone.DETAIL, text));
    }
  }
}
