package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Compression;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Unpacker;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The values of processes: what this one has put, and what the server has told it of others. */
final class ValueCache {
  private record Name(Proc owner, String key) {
    // A record's own methods take milliseconds to link.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Name that && owner.equals(that.owner) && key.equals(that.key);
    }

    @Override
    public int hashCode() {
      return 31 * owner.hashCode() + key.hashCode();
    }
  }

  private final ServerConnection connection;
  private final Proc self;

  /** The descriptions of this job and of those that it is connected to. */
  private final Map<String, JobInfoLookup> jobs = new ConcurrentHashMap<>();

  /** What this process put or stored. */
  private final Map<Name, Value> own = new ConcurrentHashMap<>();

  /** What the server has sent since the last fence, after which peers' values may be newer. */
  private volatile Map<Name, Value> fetched = new ConcurrentHashMap<>();

  private final Map<String, Value> uncommittedLocal = new LinkedHashMap<>();
  private final Map<String, Value> uncommittedRemote = new LinkedHashMap<>();

  ValueCache(ServerConnection connection, Proc self, JobInfo info) {
    this.connection = connection;
    this.self = self;
    jobs.put(self.job(), new JobInfoLookup(info, self.rank()));
  }

  Proc self() {
    return self;
  }

  synchronized void put(Scope scope, String key, Value value) {
    // Packed now, so that a bad value fails here and cannot spoil the commit of the others.
    new Packer(connection.encoding()).entries(Map.of(NameLimits.ownKey(key), value));
    store(self, key, value);
    if (scope != Scope.REMOTE) {
      uncommittedLocal.put(key, value);
    }
    if (scope != Scope.LOCAL) {
      uncommittedRemote.put(key, value);
    }
  }

  void store(Proc owner, String key, Value value) {
    own.put(new Name(owner, key), value);
  }

  synchronized CompletableFuture<Void> commit() {
    var done =
        new ServerCall("commit", Optional.empty())
            .send(connection, new PmixRequest.Commit(uncommittedLocal, uncommittedRemote));
    uncommittedLocal.clear();
    uncommittedRemote.clear();
    return done;
  }

  /** Drops the fetched values, because peers may have committed newer ones before a fence. */
  void expire() {
    fetched = new ConcurrentHashMap<>();
  }

  void addJob(JobInfo other) {
    jobs.putIfAbsent(other.job(), new JobInfoLookup(other, Proc.ALL));
  }

  void removeJob(String job) {
    if (!job.equals(self.job())) {
      jobs.remove(job);
    }
  }

  /** What a job's description says, without asking the server. */
  Optional<Value> reservedValue(Proc owner, String key) {
    return Optional.ofNullable(jobs.get(owner.job()))
        .flatMap(lookup -> lookup.find(owner.rank(), key));
  }

  /** What this process has put or stored, without asking the server. */
  Optional<Value> stored(Proc owner, String key) {
    return Optional.ofNullable(own.get(new Name(owner, key)));
  }

  /** A value, which is waited for until its owner commits it. */
  CompletableFuture<Value> get(Proc owner, String key, Optional<Duration> limit) {
    return get(new Name(owner, key), limit, Keys.isReserved(key));
  }

  /** A value that the server has already. */
  CompletableFuture<Value> getNow(Proc owner, String key) {
    return get(new Name(owner, key), Optional.of(ServerCall.DEFAULT_LIMIT), true);
  }

  private CompletableFuture<Value> get(Name name, Optional<Duration> limit, boolean immediate) {
    Map<Name, Value> cache = fetched;
    Value known = own.getOrDefault(name, cache.get(name));
    if (known != null) {
      return CompletableFuture.completedFuture(known);
    }
    Proc owner = NameLimits.proc(name.owner());
    ServerCall call = new ServerCall("get '" + name.key() + "' from " + owner, limit);
    boolean reserved = Keys.isReserved(name.key());
    // Other servers never answer for the caller's own missing key, or for a rank outside the job.
    if ((owner.equals(self) && !reserved) || isPastTheEnd(owner)) {
      return CompletableFuture.failedFuture(call.failure(Status.NOT_FOUND));
    }
    Optional<Value> described = reserved ? reservedValue(owner, name.key()) : Optional.empty();
    if (described.isPresent()) {
      return call.outcome(
          CompletableFuture.completedFuture(described.get()).thenApply(Compression::expand));
    }
    Directives directives = immediate ? call.directives().with(PMIX_IMMEDIATE) : call.directives();
    return call.send(
        connection,
        new PmixRequest.Get(owner, name.key(), directives),
        reply -> keep(reply, name, cache).orElseThrow(() -> call.failure(Status.NOT_FOUND)));
  }

  /** Caches the values in a reply, which need not include the one that was asked for. */
  private static Optional<Value> keep(Unpacker reply, Name wanted, Map<Name, Value> cache) {
    for (ProcData data : ProcData.readAll(reply)) {
      Proc owner = wanted.owner().rank() == Proc.ANY ? wanted.owner() : data.owner();
      data.values()
          .forEach((key, value) -> cache.put(new Name(owner, key), Compression.expand(value)));
    }
    return Optional.ofNullable(cache.get(wanted));
  }

  private boolean isPastTheEnd(Proc owner) {
    return reservedValue(Proc.all(owner.job()), Keys.JOB_SIZE.name())
        .filter(size -> owner.rank() >= size.asInt())
        .isPresent();
  }
}
