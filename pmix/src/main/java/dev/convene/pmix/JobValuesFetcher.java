package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Compression;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Copies what every rank of a job has committed by now into a key space. */
final class JobValuesFetcher {
  /** How many requests are open at once, since a server limits the open requests of each client. */
  private static final int PARALLEL_REQUESTS = 64;

  private final ServerConnection connection;
  private final ValueCache values;

  JobValuesFetcher(ServerConnection connection, ValueCache values) {
    this.connection = connection;
    this.values = values;
  }

  CompletableFuture<KeySpace> fetch(String job) {
    KeySpace space = new KeySpace(job);
    return values
        .getNow(Proc.all(job), Keys.JOB_SIZE.name())
        .thenCompose(
            size -> {
              space.add(new KeySpace.Entry(Proc.ALL, Keys.JOB_SIZE.name(), size));
              return CompletableFuture.allOf(
                  IntStream.range(0, PARALLEL_REQUESTS)
                      .mapToObj(first -> chain(space, first, size.asInt()))
                      .toArray(CompletableFuture<?>[]::new));
            })
        .thenApply(done -> space);
  }

  private CompletableFuture<Void> chain(KeySpace space, int first, int size) {
    CompletableFuture<Void> chain = CompletableFuture.completedFuture(null);
    for (int next = first; next < size; next += PARALLEL_REQUESTS) {
      Proc owner = new Proc(space.name(), next);
      chain = chain.thenCompose(done -> ask(owner)).thenAccept(all -> copy(all, owner, space));
    }
    return chain;
  }

  // Servers before release 5 cannot refresh, but give all of a rank's values for a get of no key.
  private CompletableFuture<Map<String, Value>> ask(Proc owner) {
    ServerCall call = ServerCall.withDefaultLimit("get the values of " + owner);
    PmixRequest get = new PmixRequest.Get(owner, "", Directives.NONE.with(PMIX_IMMEDIATE));
    var all =
        call.outcome(connection.send(new PmixRequest.Refresh(owner)).thenApply(Replies::refreshed))
            .thenCompose(
                fresh ->
                    fresh.isEmpty()
                        ? call.send(connection, get, reply -> valuesOf(owner, reply))
                        : CompletableFuture.completedFuture(fresh));
    return ServerCall.recover(
        all, Status.NOT_FOUND, () -> CompletableFuture.completedFuture(Map.of()));
  }

  private static Map<String, Value> valuesOf(Proc owner, Unpacker reply) {
    Map<String, Value> all = new HashMap<>();
    ProcData.readAll(reply).stream()
        .filter(data -> data.owner().equals(owner))
        .forEach(data -> all.putAll(data.values()));
    return all;
  }

  private static void copy(Map<String, Value> all, Proc owner, KeySpace space) {
    all.forEach(
        (key, value) -> {
          if (!Keys.isReserved(key)) {
            space.add(new KeySpace.Entry(owner.rank(), key, Compression.expand(value)));
          }
        });
  }
}
