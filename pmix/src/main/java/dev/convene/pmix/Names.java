package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Persistence;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The launcher's table of published names, by which unrelated processes find each other. {@link
 * Pmix#names} gives it for {@link Range#SESSION}.
 */
public final class Names {
  /**
   * The server counts whole seconds, and must give up first: a lookup can consume a name that lasts
   * until its first read.
   */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private final ServerConnection connection;
  private final Range range;

  Names(ServerConnection connection, Range range) {
    this.connection = connection;
    this.range = range;
  }

  /** The same table, for names that reach only this far. */
  public Names in(Range other) {
    if (other == Range.LISTED || other == Range.LAUNCHER) {
      throw new IllegalArgumentException(other + " is a range of events, not of names");
    }
    return new Names(connection, other);
  }

  /**
   * Publishes a name until this job ends. One that is taken fails with {@link Status#DUPLICATE}.
   */
  public void publish(String name, Value value) {
    ServerCall.await(publishAsync(name, value));
  }

  /** Publishes a name for as long as the persistence says. */
  public void publish(String name, Value value, Persistence persistence) {
    ServerCall.await(publishAsync(name, value, persistence));
  }

  /** Starts a {@link #publish(String, Value)}. */
  public CompletableFuture<Void> publishAsync(String name, Value value) {
    return publishAsync(name, value, Persistence.JOB);
  }

  /** Starts a {@link #publish(String, Value, Persistence)}. */
  public CompletableFuture<Void> publishAsync(String name, Value value, Persistence persistence) {
    Directives entries =
        ranged()
            .with(PMIX_PERSISTENCE, new Value.Int(DataType.PERSIST, persistence.code()))
            .with(NameLimits.ownKey(name), value);
    return ServerCall.withDefaultLimit("publish '" + name + "'")
        .send(connection, new PmixRequest.Publish(connection.user(), entries));
  }

  /** A name that is published now. Any other fails with {@link Status#NOT_FOUND}. */
  public Published lookup(String name) {
    return ServerCall.await(lookupAsync(name));
  }

  /** A name, waiting for it to be published no longer than the limit, in whole seconds. */
  public Published lookup(String name, Duration limit) {
    return ServerCall.await(lookupAsync(name, limit));
  }

  /** Starts a {@link #lookup(String)}. */
  public CompletableFuture<Published> lookupAsync(String name) {
    return find(name, ranged(), ServerCall.DEFAULT_LIMIT);
  }

  /** Starts a {@link #lookup(String, Duration)}. */
  public CompletableFuture<Published> lookupAsync(String name, Duration limit) {
    Directives waiting = ranged().with(PMIX_WAIT).within(limit);
    return find(name, waiting, waiting.timeLimit().orElseThrow().plus(GRACE));
  }

  /** Takes back a name that this process published. */
  public void unpublish(String name) {
    ServerCall.await(unpublishAsync(name));
  }

  /** Starts an {@link #unpublish}. */
  public CompletableFuture<Void> unpublishAsync(String name) {
    return ServerCall.withDefaultLimit("unpublish '" + name + "'")
        .send(
            connection,
            new PmixRequest.Unpublish(connection.user(), List.of(NameLimits.key(name)), ranged()));
  }

  private CompletableFuture<Published> find(String name, Directives directives, Duration limit) {
    ServerCall call = new ServerCall("look up '" + name + "'", Optional.of(limit));
    return call.send(
        connection,
        new PmixRequest.Lookup(connection.user(), List.of(NameLimits.key(name)), directives),
        reply ->
            Replies.found(reply).stream()
                .findFirst()
                .orElseThrow(() -> call.failure(Status.NOT_FOUND)));
  }

  private Directives ranged() {
    return Directives.NONE.with(PMIX_RANGE, new Value.Int(DataType.RANGE, range.code()));
  }
}
