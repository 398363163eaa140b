package dev.convene.pmix;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Unpacker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of the server, with its time limit and the words for its errors.
 *
 * @param what what it does, to follow "cannot" in an error
 * @param limit how long its answer is waited for
 */
record ServerCall(String what, Optional<Duration> limit) {
  /**
   * The time limit of a call that waits for no other process. In a job with a debugger, this
   * process may stand at a breakpoint while a call is under way.
   */
  static final Duration DEFAULT_LIMIT =
      System.getenv("CONVENE_DEBUGGED") == null ? Duration.ofMinutes(2) : Duration.ofDays(365);

  /** A call that waits for no other process. */
  static ServerCall withDefaultLimit(String what) {
    return new ServerCall(what, Optional.of(DEFAULT_LIMIT));
  }

  /** The directives that tell the server of the limit. */
  Directives directives() {
    return limit.map(Directives.NONE::within).orElse(Directives.NONE);
  }

  /** Sends a request whose reply is a status alone. */
  CompletableFuture<Void> send(ServerConnection connection, PmixRequest request) {
    return outcome(connection.send(request).thenAccept(this::check));
  }

  /** Sends a request, and reads what follows the status of its reply. */
  <T> CompletableFuture<T> send(
      ServerConnection connection, PmixRequest request, Function<Unpacker, T> reader) {
    return outcome(connection.send(request).thenApply(reply -> reader.apply(check(reply))));
  }

  PmixException failure(Status status) {
    return new PmixException(status, "cannot " + what);
  }

  /** The same future under the time limit, and failing with nothing but a {@link PmixException}. */
  <T extends @Nullable Object> CompletableFuture<T> outcome(CompletableFuture<T> work) {
    CompletableFuture<T> bounded =
        limit.isEmpty()
            ? work
            : work.orTimeout(TimeUnit.NANOSECONDS.convert(limit.get()), TimeUnit.NANOSECONDS);
    // Asynchronously, since a time-out arrives on the one timer thread that the whole JVM shares.
    return bounded.exceptionallyAsync(
        failure -> {
          Throwable cause = cause(failure);
          if (cause instanceof PmixException known) {
            throw known;
          }
          throw new PmixException(
              cause instanceof TimeoutException ? Status.TIMEOUT : Status.ERROR,
              "cannot " + what,
              cause);
        });
  }

  /** The work's result, or the fallback's if the work fails with this status. */
  static <T> CompletableFuture<T> recover(
      CompletableFuture<T> work, Status status, Supplier<CompletableFuture<T>> fallback) {
    return work.exceptionallyCompose(
        failure ->
            cause(failure) instanceof PmixException known && known.status().equals(status)
                ? fallback.get()
                : CompletableFuture.failedFuture(failure));
  }

  static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof PmixException failure
          ? failure
          : new PmixException(Status.ERROR, "PMIx failed", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PmixException(Status.ERROR, "interrupted while waiting for the PMIx server", e);
    }
  }

  private static @Nullable Throwable cause(Throwable failure) {
    return failure instanceof CompletionException ? failure.getCause() : failure;
  }

  private Unpacker check(Unpacker reply) {
    Status status = reply.status();
    if (!status.isSuccess()) {
      throw failure(status);
    }
    return reply;
  }
}
