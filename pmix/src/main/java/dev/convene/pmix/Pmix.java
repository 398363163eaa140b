package dev.convene.pmix;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Key;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Compression;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.Unpacker;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * This process's place in a parallel job.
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
  private static final int MAX_KEY_BYTES = 511;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private record Name(Proc owner, String key) {}

  private final Channel channel;
  private final Proc self;
  private final JobFacts facts;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** What this process put or stored. */
  private final Map<Name, Value> own = new ConcurrentHashMap<>();

  /** What the server has sent since the last fence, after which peers' values may be newer. */
  private volatile Map<Name, Value> fetched = new ConcurrentHashMap<>();

  private final Map<String, Value> uncommittedLocal = new LinkedHashMap<>();
  private final Map<String, Value> uncommittedRemote = new LinkedHashMap<>();

  private Pmix(Channel channel, Proc self, JobInfo info) {
    this.channel = channel;
    this.self = self;
    this.facts = new JobFacts(info, self.rank());
  }

  /** Joins the job that launched this process, waiting up to two minutes for its server. */
  public static Pmix connect() {
    return connect(System.getenv(), PATIENCE);
  }

  /** Joins the job that these {@code PMIX_*} variables describe. */
  public static Pmix connect(Map<String, String> environment, Duration limit) {
    Rendezvous rendezvous = Rendezvous.from(environment);
    Channel channel = Channel.open(rendezvous, limit);
    try {
      var reply = channel.send(new Request.Describe()).thenApply(JobInfo::read);
      return new Pmix(
          channel, rendezvous.self(), await(outcome(reply, Optional.of(limit), "join the job")));
    } catch (PmixException e) {
      channel.close();
      throw e;
    }
  }

  /** The name of this process. */
  public Proc self() {
    return self;
  }

  /** The name of a rank of this job. */
  public Proc peer(int rank) {
    return new Proc(self.job(), rank);
  }

  /**
   * Sets a value, which others can read after the next {@link #commit}.
   *
   * @throws IllegalArgumentException if the key is empty, is over 511 bytes or starts with {@code
   *     pmix}, or if the value does not fit its type
   */
  public synchronized void put(Scope scope, String key, Value value) {
    if (Keys.isReserved(checked(key))) {
      throw new IllegalArgumentException(
          "keys that start with 'pmix' belong to the standard: " + key);
    }
    // Packed now, so that a bad value fails here and cannot spoil the commit of the others.
    new Packer(channel.encoding()).entries(Map.of(key, value));
    own.put(new Name(self, key), value);
    if (scope != Scope.REMOTE) {
      uncommittedLocal.put(key, value);
    }
    if (scope != Scope.LOCAL) {
      uncommittedRemote.put(key, value);
    }
  }

  /** Keeps a value about any process for this client's own gets. It is never sent. */
  public void storeInternal(Proc owner, String key, Value value) {
    own.put(new Name(owner, checked(key)), value);
  }

  /** Hands what has been put to the server. */
  public void commit() {
    await(commitAsync());
  }

  /** Starts a {@link #commit}. */
  public synchronized CompletableFuture<Void> commitAsync() {
    var reply = channel.send(new Request.Commit(uncommittedLocal, uncommittedRemote));
    uncommittedLocal.clear();
    uncommittedRemote.clear();
    return outcome(reply.thenAccept(in -> check(in, "commit")), Optional.empty(), "commit");
  }

  /** Waits until every rank of the job has called this. */
  public void fence() {
    fence(Fence.all());
  }

  /** Waits until all the participants have entered the same fence. */
  public void fence(Fence fence) {
    await(fenceAsync(fence));
  }

  /** Enters a fence of the whole job without waiting. */
  public CompletableFuture<Void> fenceAsync() {
    return fenceAsync(Fence.all());
  }

  /** Enters a fence without waiting. */
  public CompletableFuture<Void> fenceAsync(Fence fence) {
    List<Proc> participants =
        fence.participants().isEmpty() ? List.of(Proc.all(self.job())) : fence.participants();
    Directives directives =
        directives(fence.limit()).with(Directives.COLLECT, Value.of(fence.collect()));
    var reply =
        channel
            .send(new Request.Fence(participants, directives))
            .thenAccept(
                in -> {
                  check(in, "fence");
                  fetched = new ConcurrentHashMap<>();
                });
    return outcome(reply, fence.limit(), "fence");
  }

  /** A fact about this process, its host or its job. */
  public <T> T get(Key<T> key) {
    return get(self, key);
  }

  /** A fact about a process, its host or its job. */
  public <T> T get(Proc owner, Key<T> key) {
    return key.read(get(owner, key.name()));
  }

  /** A process's value, waiting until it is committed. Fails at once if it can never come. */
  public Value get(Proc owner, String key) {
    return await(getAsync(owner, key));
  }

  /** A process's value, waiting no longer than the limit. */
  public Value get(Proc owner, String key, Duration limit) {
    return await(getAsync(owner, key, limit));
  }

  /** Starts a {@link #get(Proc, String)}. */
  public CompletableFuture<Value> getAsync(Proc owner, String key) {
    return lookUp(new Name(owner, checked(key)), Optional.empty());
  }

  /** Starts a {@link #get(Proc, String, Duration)}. */
  public CompletableFuture<Value> getAsync(Proc owner, String key, Duration limit) {
    return lookUp(new Name(owner, checked(key)), Optional.of(limit));
  }

  /**
   * Asks the launcher to end the whole job with this exit code. It may return before that happens.
   */
  public void abort(int code, String message) {
    call(new Request.Abort(code, message), "abort");
  }

  /** Leaves the job in good order. A rank that ends without this fails its job. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      try (channel) {
        call(new Request.Finalize(), "finalize");
      }
    }
  }

  private CompletableFuture<Value> lookUp(Name name, Optional<Duration> limit) {
    Proc owner = name.owner();
    String what = "get '" + name.key() + "' from " + owner;
    boolean ours = owner.job().equals(self.job());
    Map<Name, Value> cache = fetched;
    Value known = own.getOrDefault(name, cache.get(name));
    if (known != null) {
      return CompletableFuture.completedFuture(known);
    }
    // Other servers never answer these two, so they are not asked.
    boolean waitsForItself = owner.equals(self) && !Keys.isReserved(name.key());
    if (waitsForItself || (ours && owner.rank() >= size())) {
      return CompletableFuture.failedFuture(new PmixException(Status.NOT_FOUND, "cannot " + what));
    }
    Optional<Value> fact =
        ours && Keys.isReserved(name.key())
            ? facts.find(owner.rank(), name.key())
            : Optional.empty();
    CompletableFuture<Value> value =
        fact.isPresent()
            ? CompletableFuture.completedFuture(fact.get()).thenApply(Compression::expand)
            : fetch(name, limit, cache, what);
    return outcome(value, limit, what);
  }

  private CompletableFuture<Value> fetch(
      Name name, Optional<Duration> limit, Map<Name, Value> cache, String what) {
    Directives directives = directives(limit);
    if (Keys.isReserved(name.key())) {
      directives = directives.with(Directives.IMMEDIATE, Value.of(true));
    }
    return channel
        .send(new Request.Get(name.owner(), name.key(), directives))
        .thenApply(
            in -> {
              check(in, what);
              for (ProcData data : ProcData.readAll(in)) {
                Proc owner = name.owner().rank() == Proc.ANY ? name.owner() : data.owner();
                data.values()
                    .forEach(
                        (key, value) -> cache.put(new Name(owner, key), Compression.expand(value)));
              }
              // Success only means that the owner's values came; this key need not be among them.
              Value value = cache.get(name);
              if (value == null) {
                throw new PmixException(Status.NOT_FOUND, "cannot " + what);
              }
              return value;
            });
  }

  private int size() {
    return facts
        .find(Proc.ALL, Keys.JOB_SIZE.name())
        .map(Keys.JOB_SIZE::read)
        .orElse(Integer.MAX_VALUE);
  }

  private void call(Request request, String what) {
    await(
        outcome(
            channel.send(request).thenAccept(in -> check(in, what)), Optional.of(PATIENCE), what));
  }

  private static Directives directives(Optional<Duration> limit) {
    return limit.map(Directives.NONE::within).orElse(Directives.NONE);
  }

  private static String checked(String key) {
    if (key.isEmpty() || key.indexOf(0) >= 0 || RawText.encode(key).length > MAX_KEY_BYTES) {
      throw new IllegalArgumentException(
          "a key must have 1 to " + MAX_KEY_BYTES + " bytes, and no NUL");
    }
    return key;
  }

  private static void check(Unpacker reply, String what) {
    Status status = reply.status();
    if (!status.isSuccess()) {
      throw new PmixException(status, "cannot " + what);
    }
  }

  /** The same future under a time limit, and failing with nothing but a {@link PmixException}. */
  private static <T extends @Nullable Object> CompletableFuture<T> outcome(
      CompletableFuture<T> work, Optional<Duration> limit, String what) {
    CompletableFuture<T> bounded =
        limit.isEmpty()
            ? work
            : work.orTimeout(TimeUnit.NANOSECONDS.convert(limit.get()), TimeUnit.NANOSECONDS);
    // Asynchronously, since a time-out arrives on the one timer thread that the whole JVM shares.
    return bounded.exceptionallyAsync(
        failure -> {
          Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
          if (cause instanceof PmixException known) {
            throw known;
          }
          throw new PmixException(
              cause instanceof TimeoutException ? Status.TIMEOUT : Status.ERROR,
              "cannot " + what,
              cause);
        });
  }

  private static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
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
}
