package dev.convene.cli.serve;

import dev.convene.cli.format.PoolReport;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One client and its jobs.
 *
 * <p>One thread runs {@link #serve}, and handles each request at once. It never waits for a job or,
 * after the greeting, for the pool. So it sees the end of its input, which ends all jobs.
 *
 * <p>Invariants: the greeting is the first message. Each submit that is not answered by an error
 * gets exactly one result, which is the last message of its job. The id is free before that result
 * is written. Only the death of a thread may leave a job without a result.
 */
final class Session {
  /** A pool accepts only a few more jobs than this at a time. */
  static final int MAX_JOBS = 60_000;

  private static final Failure CANCELLED = new Failure.Cancelled(Signal.TERM);

  private final CommandLine options;
  private final PoolBackend pool;
  private final String poolName;
  private final StandardStreams streams;
  private final Responses responses;
  private final MemoryBudget.Account memory = Linux.MEMORY.account();
  private final CompletableFuture<Boolean> greeted = new CompletableFuture<>();
  private final CompletableFuture<Optional<Failure>> ended = new CompletableFuture<>();
  private final AtomicBoolean crashed = new AtomicBoolean();

  // Guarded by this.
  private final SequencedMap<Long, ServedJob> jobs = new LinkedHashMap<>();
  private boolean stopping;
  private @Nullable Failure stopCause;

  Session(CommandLine options, PoolBackend pool, StandardStreams streams, Responses responses) {
    this.options = options;
    this.pool = pool;
    this.streams = streams;
    this.responses = responses;
    poolName =
        options.all().last(Option.POOL).map(Setting::text).orElse(String.valueOf(Invocation.pid()));
  }

  /** A submit as a job, with the command's options before its words. */
  static ParsedJob parse(CommandLine options, Request.Submit submit, Consumer<String> warn)
      throws JobException {
    CommandLine line = options.forJob(submit.words(), word -> word);
    ParsedJob job =
        ParsedJob.of(submit.command().isEmpty() ? line : line.withCommand(submit.command()), warn);
    if (job.style().document().isPresent()) {
      throw new JobException("the output of a served job is JSON, so it cannot be XML");
    }
    return job;
  }

  /** Completes when the session has stopped and no job is left, with the cause if it has failed. */
  CompletableFuture<Optional<Failure>> ended() {
    return ended;
  }

  /** Greets the client once the hosts are up, and answers its requests until its input ends. */
  void serve(InputStream input) {
    Threads.unawaited(
        pool.status()
            .whenComplete((status, error) -> greet(error == null ? status.slots() : 0, error)));
    RequestReader reader = new RequestReader(input);
    try {
      for (Request request; (request = reader.next()) != null && greeted.join(); ) {
        responses.awaitRoom();
        handle(request, reader.lineNumber());
      }
      stop(null, CANCELLED, Signal.TERM);
    } catch (IOException | InterruptedException e) {
      stop(new Failure.Unable("cannot read stdin: " + e.getMessage()), Signal.TERM);
    }
  }

  /** Takes no more jobs, and ends those that it has. Any thread may call it. */
  void stop(Failure cause, Signal signal) {
    stop(cause, cause, signal);
  }

  /** Only the first death counts, because a crash in the cancelling of a job is a death too. */
  void threadDied(Threads.Death death) {
    if (!crashed.getAndSet(true)) {
      Failure cause = new Crash(death).failure();
      synchronized (this) {
        // The end of the input may have stopped the session already, with no failure.
        stopCause = stopCause == null ? cause : stopCause;
        stopping = true;
      }
      stop(cause, Signal.TERM);
      Threads.afterDeath(() -> ended.complete(Optional.of(cause)));
    }
  }

  /** Passes a signal on to the ranks that run. Any thread may call it. */
  void signal(Signal signal) {
    currentJobs().forEach(job -> job.signal(signal));
  }

  private void stop(@Nullable Failure ofSession, Failure ofJobs, Signal signal) {
    synchronized (this) {
      stopCause = stopping ? stopCause : ofSession;
      stopping = true;
      endIfIdle();
    }
    // The last goes first, so that no waiting job starts in the slots of an earlier one.
    currentJobs().reversed().forEach(job -> job.cancel(ofJobs, signal));
  }

  private synchronized List<ServedJob> currentJobs() {
    return new ArrayList<>(jobs.values());
  }

  private synchronized Optional<ServedJob> job(long id) {
    return Optional.ofNullable(jobs.get(id));
  }

  private void greet(int slots, @Nullable Throwable error) {
    if (error == null) {
      responses.hello(slots);
    } else {
      stop(PoolBackend.failureOf(error), Signal.TERM);
    }
    greeted.complete(error == null);
  }

  /** A cancel or an input for a job that is gone has crossed its result, and is no error. */
  private void handle(Request request, long line) {
    switch (request) {
      case Request.Submit submit -> {
        if (job(submit.id()).isPresent()) {
          responses.error(
              line, OptionalLong.empty(), "the id " + submit.id() + " belongs to another job");
        } else {
          submit(submit);
        }
      }
      case Request.Input(long id, byte[] bytes) -> {
        if (job(id).filter(job -> !job.input.offer(bytes)).isPresent()) {
          responses.error(line, OptionalLong.of(id), "the job has not asked for input");
        }
      }
      case Request.Cancel(long id) -> job(id).ifPresent(job -> job.cancel(CANCELLED, Signal.TERM));
      case Request.Status _ -> status(line);
      case Request.Bad(OptionalLong id, String reason) -> responses.error(line, id, reason);
    }
  }

  private void status(long line) {
    Runnable answered = responses.reserve();
    Threads.unawaited(
        pool.snapshot()
            .whenComplete(
                (snapshot, error) -> {
                  if (error == null) {
                    responses.status(new PoolReport(poolName, snapshot));
                  } else {
                    responses.error(
                        line, OptionalLong.empty(), PoolBackend.failureOf(error).message());
                  }
                  answered.run();
                }));
  }

  private void submit(Request.Submit submit) {
    long id = submit.id();
    try {
      List<String> warnings = new ArrayList<>();
      ParsedJob parsed = parse(options, submit, warnings::add);
      if (parsed.style().verbosity() != OutputStyle.Verbosity.QUIET) {
        warnings.forEach(text -> responses.notice(id, text));
      }
      ServedJob job = new ServedJob(submit, parsed, responses, streams);
      long size = memoryOf(submit, parsed);
      admit(id, job, size);
      Threads.unawaited(
          job.start(pool, number -> PoolKind.BATCH.jobId(poolName, number))
              .thenAccept(result -> finished(id, size, result)));
    } catch (JobException e) {
      responses.result(id, JobResult.of(e.failure()));
    }
  }

  private synchronized void admit(long id, ServedJob job, long size) throws JobException {
    if (stopping) {
      throw new JobException(stopCause == null ? CANCELLED : stopCause);
    } else if (jobs.size() == MAX_JOBS) {
      throw new JobException("the limit of " + MAX_JOBS + " jobs in flight is reached");
    } else if (!memory.tryTake(size)) {
      throw new JobException(
          "cannot take the job: " + Linux.MEMORY.shortage(Invocation.hostName()));
    }
    jobs.put(id, job);
  }

  private synchronized void finished(long id, long size, JobResult result) {
    jobs.remove(id);
    memory.give(size);
    responses.result(id, result);
    endIfIdle();
  }

  private synchronized void endIfIdle() {
    if (stopping && jobs.isEmpty()) {
      ended.complete(Optional.ofNullable(stopCause));
    }
  }

  /** About what a job takes until its end: its objects and its words. */
  private static long memoryOf(Request.Submit submit, ParsedJob job) {
    long size = 4096L * (1 + job.spec().apps().size());
    for (List<String> words : List.of(submit.words(), submit.command())) {
      for (String word : words) {
        size += 64 + 2L * word.length();
      }
    }
    return size;
  }
}
