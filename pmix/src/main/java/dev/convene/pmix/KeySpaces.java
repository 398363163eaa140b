package dev.convene.pmix;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Named spaces of keys, by which a process reaches the keys of a job that its own server does not
 * know. {@link Pmix#spaces} gives it.
 *
 * <p>A space that was created or imported is cached: it lives in this client, until it is destroyed
 * or the client closes. Every job that the server knows is a space too, under the job's name.
 *
 * <pre>{@code
 * byte[] bytes = pmix.spaces().export(pmix.self().job());
 * // In a job of another launcher:
 * String job = pmix.spaces().importFrom(bytes);
 * Value address = pmix.get(new Proc(job, 3), "address");
 * }</pre>
 *
 * <p>A name over 255 bytes, a key over 511 and a value over 16 MiB are an {@link
 * IllegalArgumentException}.
 */
public final class KeySpaces {
  private final ValueCache server;
  private final JobValuesFetcher fetcher;
  private final String job;
  private final Map<String, KeySpace> cache = new ConcurrentHashMap<>();
  private volatile boolean closed;

  KeySpaces(ValueCache server, JobValuesFetcher fetcher) {
    this.fetcher = fetcher;
    this.server = server;
    this.job = server.self().job();
  }

  /** Makes an empty space under a name that no other has anywhere, and returns that name. */
  public String create() {
    String name = "space-" + UUID.randomUUID();
    create(name);
    return name;
  }

  /**
   * Makes an empty space. The name of a cached one, or of this job, is {@link Status#DUPLICATE}.
   */
  public synchronized void create(String space) {
    requireOpen();
    if (space.equals(job)
        || cache.putIfAbsent(NameLimits.name(space), new KeySpace(space)) != null) {
      throw new PmixException(Status.DUPLICATE, "cannot create the key space '" + space + "'");
    }
  }

  /** Drops a cached space. Any other is {@link Status#NOT_FOUND}. */
  public void destroy(String space) {
    requireOpen();
    if (cache.remove(space) == null) {
      throw new PmixException(Status.NOT_FOUND, "cannot destroy the key space '" + space + "'");
    }
  }

  /** The names of the cached spaces, in order. */
  public List<String> names() {
    requireOpen();
    return cache.keySet().stream().sorted().toList();
  }

  /**
   * Sets a value. If the space is not cached, the value is put and committed for all ranks, which
   * PMIx allows only in this job's space.
   */
  public void put(String space, String key, Value value) {
    ServerCall.await(putAsync(space, key, value));
  }

  /** Starts a {@link #put}. */
  public CompletableFuture<Void> putAsync(String space, String key, Value value) {
    NameLimits.ownKey(key);
    KeySpaceFormat.pack(value);
    KeySpace cached = cached(space);
    if (cached != null) {
      cached.put(key, value);
      return CompletableFuture.completedFuture(null);
    }
    if (!space.equals(job)) {
      return CompletableFuture.failedFuture(
          new PmixException(
              Status.NO_PERMISSION,
              "cannot put to the key space '" + space + "', which is not cached or this job's"));
    }
    server.put(Scope.GLOBAL, key, value);
    return server.commit();
  }

  /**
   * A value from the cache, or else one that a rank of the job of that name has committed by now.
   */
  public Optional<Value> get(String space, String key) {
    Value value = cached(space, Proc.ANY, key);
    return value != null ? Optional.of(value) : ServerCall.await(ask(space, key));
  }

  /** Starts a {@link #get}. */
  public CompletableFuture<Optional<Value>> getAsync(String space, String key) {
    Value value = cached(space, Proc.ANY, key);
    return value != null ? CompletableFuture.completedFuture(Optional.of(value)) : ask(space, key);
  }

  /** The keys of a space as they are now, in order. */
  public List<String> keys(String space) {
    return ServerCall.await(keysAsync(space));
  }

  /** Starts a {@link #keys}. */
  public CompletableFuture<List<String>> keysAsync(String space) {
    return contents(space).thenApply(KeySpace::keys);
  }

  /** A space as bytes. Those of a job hold what each rank has committed by now, and its size. */
  public byte[] export(String space) {
    return ServerCall.await(exportAsync(space));
  }

  /** Starts an {@link #export}. */
  public CompletableFuture<byte[]> exportAsync(String space) {
    return new ServerCall("export the key space '" + space + "'", Optional.empty())
        .outcome(contents(space).thenApply(KeySpaceFormat::write));
  }

  /**
   * Caches an exported space, and returns its name. One that is cached already gains the values
   * that it lacks and keeps the rest. This job's own is left to the server.
   *
   * @throws IllegalArgumentException if the bytes are damaged, or of another version
   */
  public String importFrom(byte[] exported) {
    KeySpace space = KeySpaceFormat.read(exported);
    synchronized (this) {
      requireOpen();
      KeySpace older = space.name().equals(job) ? null : cache.putIfAbsent(space.name(), space);
      if (older != null) {
        space.entries().forEach(older::add);
      }
    }
    return space.name();
  }

  @Nullable Value cached(String space, int rank, String key) {
    KeySpace cached = cache.get(space);
    return cached == null ? null : cached.get(rank, key);
  }

  synchronized void close() {
    closed = true;
    cache.clear();
  }

  private @Nullable KeySpace cached(String space) {
    requireOpen();
    return cache.get(space);
  }

  // A server looks for a key of any rank only among those that have reached its host.
  private CompletableFuture<Optional<Value>> ask(String space, String key) {
    requireOpen();
    NameLimits.key(key);
    Optional<Value> own = space.equals(job) ? server.stored(server.self(), key) : Optional.empty();
    if (own.isPresent()) {
      return CompletableFuture.completedFuture(own);
    }
    var found =
        ServerCall.recover(
            server.getNow(new Proc(NameLimits.name(space), Proc.ANY), key).thenApply(Optional::of),
            Status.NOT_FOUND,
            () ->
                fetcher.fetch(space).thenApply(all -> Optional.ofNullable(all.get(Proc.ANY, key))));
    return ServerCall.recover(
        found, Status.NOT_FOUND, () -> CompletableFuture.completedFuture(Optional.empty()));
  }

  private CompletableFuture<KeySpace> contents(String space) {
    KeySpace cached = cached(space);
    return cached != null
        ? CompletableFuture.completedFuture(cached)
        : fetcher.fetch(NameLimits.name(space));
  }

  private void requireOpen() {
    if (closed) {
      throw new PmixException(Status.LOST_CONNECTION, "the PMIx client was closed");
    }
  }
}
