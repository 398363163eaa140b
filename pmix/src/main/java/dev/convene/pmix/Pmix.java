package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Key;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The PMIx client of this process, which is a rank of a parallel job.
 *
 * <pre>{@code
 * try (Pmix pmix = Pmix.connect()) {
 *   pmix.put(Scope.GLOBAL, "address", Value.of(myAddress));
 *   pmix.commit();
 *   String next = pmix.get(pmix.peer(1), "address").asString();
 * }
 * }</pre>
 *
 * <p>Any thread may call any method. Failures are {@link PmixException}s; the asynchronous forms
 * fail their futures with them. A callback on such a future may block, or call this client again.
 */
public final class Pmix implements AutoCloseable {
  private final ServerConnection connection;
  private final EventHandlers handlers;
  private final ValueCache values;
  private final Events events;
  private final KeySpaces spaces;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Pmix(ServerConnection connection, EventHandlers handlers, ValueCache values) {
    this.connection = connection;
    this.handlers = handlers;
    this.values = values;
    events = new Events(connection, values.self(), handlers);
    spaces = new KeySpaces(values, new JobValuesFetcher(connection, values));
  }

  /** Joins the job that launched this process, waiting up to two minutes for its server. */
  public static Pmix connect() {
    return connect(System.getenv(), ServerCall.DEFAULT_LIMIT);
  }

  /** Joins the job that these {@code PMIX_*} variables describe. */
  public static Pmix connect(Map<String, String> environment, Duration limit) {
    ServerAddress address = ServerAddress.from(environment);
    EventHandlers handlers = new EventHandlers();
    ServerConnection connection = ServerConnection.open(address, limit, handlers::deliver);
    try {
      var reply = connection.send(new PmixRequest.Describe()).thenApply(JobInfo::read);
      JobInfo info =
          ServerCall.await(new ServerCall("join the job", Optional.of(limit)).outcome(reply));
      return new Pmix(connection, handlers, new ValueCache(connection, address.self(), info));
    } catch (PmixException e) {
      connection.close();
      throw e;
    }
  }

  /** The name of this process. */
  public Proc self() {
    return values.self();
  }

  /** The name of a rank of this job. */
  public Proc peer(int rank) {
    return new Proc(self().job(), rank);
  }

  /** Spawn, connect and disconnect. */
  public Jobs jobs() {
    return new Jobs(connection, values);
  }

  /** Publish, lookup and unpublish. */
  public Names names() {
    return new Names(connection, Range.SESSION);
  }

  /** Groups of processes, with their context ids. */
  public Groups groups() {
    return new Groups(connection, values);
  }

  /** Events and their handlers. */
  public Events events() {
    return events;
  }

  /** Key spaces, which can be carried to a job of another launcher. */
  public KeySpaces spaces() {
    return spaces;
  }

  /**
   * Sets a value, which others can read after the next {@link #commit}.
   *
   * @throws IllegalArgumentException if the key is empty, is over 511 bytes or starts with {@code
   *     pmix}, or if the value does not fit its type
   */
  public void put(Scope scope, String key, Value value) {
    values.put(scope, key, value);
  }

  /** Keeps a value about any process for this client's own gets. It is never sent. */
  public void storeInternal(Proc owner, String key, Value value) {
    values.store(owner, NameLimits.key(key), value);
  }

  /** Hands what has been put to the server. */
  public void commit() {
    ServerCall.await(commitAsync());
  }

  /** Starts a {@link #commit}. */
  public CompletableFuture<Void> commitAsync() {
    return values.commit();
  }

  /** Waits until every rank of the job has called this. */
  public void fence() {
    fence(Fence.all());
  }

  /** Waits until all the participants have entered the same fence. */
  public void fence(Fence fence) {
    ServerCall.await(fenceAsync(fence));
  }

  /** Enters a fence of the whole job without waiting. */
  public CompletableFuture<Void> fenceAsync() {
    return fenceAsync(Fence.all());
  }

  /** Enters a fence without waiting. */
  public CompletableFuture<Void> fenceAsync(Fence fence) {
    List<Proc> participants =
        fence.participants().isEmpty() ? List.of(Proc.all(self().job())) : fence.participants();
    ServerCall call = new ServerCall("fence", fence.limit());
    Directives directives = call.directives().with(PMIX_COLLECT_DATA, Value.of(fence.collect()));
    return call.send(connection, new PmixRequest.Fence(NameLimits.procs(participants), directives))
        .thenRun(values::expire);
  }

  /** A fact about this process, its host or its job. */
  public <T> T get(Key<T> key) {
    return get(self(), key);
  }

  /** A fact about a process, its host or its job. */
  public <T> T get(Proc owner, Key<T> key) {
    return key.read(get(owner, key.name()));
  }

  /** A process's value, waiting until it is committed. Fails at once if it can never come. */
  public Value get(Proc owner, String key) {
    return ServerCall.await(getAsync(owner, key));
  }

  /** A process's value, waiting no longer than the limit. */
  public Value get(Proc owner, String key, Duration limit) {
    return ServerCall.await(getAsync(owner, key, limit));
  }

  /** Starts a {@link #get(Proc, String)}. */
  public CompletableFuture<Value> getAsync(Proc owner, String key) {
    return find(owner, key, Optional.empty());
  }

  /** Starts a {@link #get(Proc, String, Duration)}. */
  public CompletableFuture<Value> getAsync(Proc owner, String key, Duration limit) {
    return find(owner, key, Optional.of(limit));
  }

  /**
   * Asks the launcher to end the whole job with this exit code. It may return before that happens.
   */
  public void abort(int code, String message) {
    ServerCall.await(
        ServerCall.withDefaultLimit("abort")
            .send(connection, new PmixRequest.Abort(code, message)));
  }

  /** Leaves the job in good order. A rank that ends without this fails its job. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      spaces.close();
      try (connection;
          handlers) {
        ServerCall.await(
            ServerCall.withDefaultLimit("finalize").send(connection, new PmixRequest.Finalize()));
      }
    }
  }

  private CompletableFuture<Value> find(Proc owner, String key, Optional<Duration> limit) {
    Value imported = spaces.cached(owner.job(), owner.rank(), NameLimits.key(key));
    return imported != null
        ? CompletableFuture.completedFuture(imported)
        : values.get(owner, key, limit);
  }
}
