package dev.convene.runtime.pool;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Signal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;

/** A job whose output callback, and whatever follows its result, run off the pool's thread. */
final class CallbackJob implements Job {
  private final ExecutorService callbacks =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
  private final CompletableFuture<Job> job = new CompletableFuture<>();
  private final CompletableFuture<JobResult> result;

  CallbackJob(Consumer<Output> callback, Function<JobObserver, Job> submit) {
    job.complete(
        submit.apply(
            new JobObserver() {
              @Override
              public void output(Output output, Runnable consumed) {
                callbacks.execute(() -> deliver(output, callback, consumed));
              }
            }));
    result =
        job.join()
            .result()
            .thenApplyAsync(
                outcome -> {
                  callbacks.shutdown();
                  return outcome;
                },
                Thread::startVirtualThread);
  }

  @Override
  public CompletableFuture<JobResult> result() {
    return result.copy();
  }

  @Override
  public void cancel(Failure cause, Signal signal) {
    job.join().cancel(cause, signal);
  }

  @Override
  public void signal(Signal signal) {
    job.join().signal(signal);
  }

  private void deliver(Output output, Consumer<Output> callback, Runnable consumed) {
    try {
      callback.accept(output);
    } catch (RuntimeException | Error e) {
      cancel(new Failure.Unable("the output callback threw " + e), Signal.TERM);
    } finally {
      consumed.run();
    }
  }
}
