package dev.convene.runtime.client.control;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import java.util.concurrent.CompletableFuture;

/** What {@code ps}, {@code top} and {@code why} need of a pool, on this host or on another. */
public interface InspectablePool {
  PoolKind kind();

  /** As {@link PoolBackend#snapshot}. */
  CompletableFuture<PoolSnapshot> snapshot();

  /** As {@link PoolBackend#inspect}. */
  CompletableFuture<Inspection> inspect(int job, InspectRequest request);
}
