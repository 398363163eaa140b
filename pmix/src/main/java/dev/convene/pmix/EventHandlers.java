package dev.convene.pmix;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.PmixRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** This process's event handlers, and the latest events, for handlers that register later. */
final class EventHandlers implements AutoCloseable {
  private static final int MAX_KEPT = 512;
  private static final int MAX_WAITING = 65_536;

  /** One handler, for some codes or, with none, for all. */
  static final class Entry {
    private final Consumer<Event> handler;
    private final List<Integer> codes;
    private volatile boolean live = true;

    Entry(Consumer<Event> handler, List<Integer> codes) {
      this.handler = handler;
      this.codes = codes;
    }

    private List<Integer> wantedCodes() {
      return codes.isEmpty() ? List.of(PmixRequest.DeregisterEvents.ALL) : codes;
    }
  }

  private final List<Entry> entries = new ArrayList<>();
  private final Deque<Event> kept = new ArrayDeque<>();
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_WAITING),
          ServerConnection::daemon);

  /** Returns the codes that no handler wanted before. */
  synchronized List<Integer> add(Entry entry) {
    List<Integer> added = codesOfOnly(entry);
    kept.forEach(event -> offer(entry, event));
    entries.add(entry);
    return added;
  }

  /** Returns the codes that no handler wants any more. */
  synchronized List<Integer> remove(Entry entry) {
    entry.live = false;
    return entries.remove(entry) ? codesOfOnly(entry) : List.of();
  }

  synchronized void deliver(Event event) {
    if (kept.size() == MAX_KEPT) {
      kept.removeFirst();
    }
    kept.addLast(event);
    entries.forEach(entry -> offer(entry, event));
  }

  @Override
  public synchronized void close() {
    entries.forEach(entry -> entry.live = false);
    entries.clear();
    kept.clear();
    thread.shutdown();
  }

  private List<Integer> codesOfOnly(Entry entry) {
    List<Integer> codes = new ArrayList<>(entry.wantedCodes());
    entries.forEach(other -> codes.removeAll(other.wantedCodes()));
    return codes;
  }

  // The reader of the socket cannot wait for room, since a handler may be waiting for a reply.
  private void offer(Entry entry, Event event) {
    if (thread.isShutdown() || !(entry.codes.isEmpty() || entry.codes.contains(event.code()))) {
      return;
    }
    try {
      thread.execute(
          () -> {
            if (entry.live) {
              entry.handler.accept(event);
            }
          });
    } catch (RejectedExecutionException e) {
      throw new PmixException(
          Status.OUT_OF_RESOURCE, "the event handlers are " + MAX_WAITING + " events behind", e);
    }
  }
}
