package dev.convene.pmix;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Raises events, and registers handlers for them. {@link Pmix#events} gives it.
 *
 * <p>Handlers run one at a time on a thread of their own, in the order of the events, and may call
 * the client. A handler that registers late first gets the events that have been kept.
 */
public final class Events {
  /** A registered handler. Closing this deregisters it. */
  public interface Registration extends AutoCloseable {
    /** No call of the handler starts after this, though one may still be running. */
    @Override
    void close();
  }

  private final ServerConnection connection;
  private final Proc self;
  private final EventHandlers handlers;

  Events(ServerConnection connection, Proc self, EventHandlers handlers) {
    this.connection = connection;
    this.self = self;
    this.handlers = handlers;
  }

  /** Registers a handler for the events with these codes, or with no codes for all events. */
  public Registration register(Consumer<Event> handler, int... codes) {
    return ServerCall.await(registerAsync(handler, codes));
  }

  /** Starts a {@link #register}. */
  public synchronized CompletableFuture<Registration> registerAsync(
      Consumer<Event> handler, int... codes) {
    EventHandlers.Entry entry =
        new EventHandlers.Entry(handler, IntStream.of(codes).distinct().boxed().toList());
    Registration registration = () -> remove(entry);
    // OpenPMIx sends its kept events again for each registration, so a code is named only once.
    List<Integer> added = handlers.add(entry);
    if (added.isEmpty()) {
      return CompletableFuture.completedFuture(registration);
    }
    PmixRequest request = new PmixRequest.RegisterEvents(codes.length == 0 ? List.of() : added);
    return ServerCall.withDefaultLimit("register for events")
        .send(connection, request, reply -> registration)
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                remove(entry);
              }
            });
  }

  /**
   * Tells the processes in a range of an event, this one among them. The standard leaves positive
   * codes to programs.
   */
  public void raise(int code, Range range, Info... details) {
    ServerCall.await(raiseAsync(code, range, details));
  }

  /** Tells these processes of an event. {@link Proc#all} stands for every rank of a job. */
  public void raise(int code, List<Proc> receivers, Info... details) {
    ServerCall.await(raiseAsync(code, receivers, details));
  }

  /** Starts a {@link #raise(int, Range, Info...)}. */
  public CompletableFuture<Void> raiseAsync(int code, Range range, Info... details) {
    if (range == Range.LISTED) {
      throw new IllegalArgumentException("give the processes themselves in place of " + range);
    }
    if (range == Range.PROCESS) {
      handlers.deliver(new Event(code, self, List.of(details)));
      return CompletableFuture.completedFuture(null);
    }
    return send(code, range, new Directives(List.of(details)), range != Range.LAUNCHER);
  }

  /** Starts a {@link #raise(int, List, Info...)}. */
  public CompletableFuture<Void> raiseAsync(int code, List<Proc> receivers, Info... details) {
    Value listed = new Value.Array(DataType.PROC, List.copyOf(NameLimits.procs(receivers)));
    return send(
        code,
        Range.LISTED,
        new Directives(List.of(details)).with(PMIX_EVENT_CUSTOM_RANGE, listed),
        receivers.contains(self) || receivers.contains(Proc.all(self.job())));
  }

  // A server does not send an event back to the process that raised it.
  private synchronized CompletableFuture<Void> send(
      int code, Range range, Directives details, boolean reachesSelf) {
    var sent =
        ServerCall.withDefaultLimit("raise the event " + code)
            .send(connection, new PmixRequest.Notify(code, range, details));
    if (reachesSelf) {
      handlers.deliver(new Event(code, self, details.entries()));
    }
    return sent;
  }

  private synchronized void remove(EventHandlers.Entry entry) {
    List<Integer> unwanted = handlers.remove(entry);
    if (!unwanted.isEmpty()) {
      connection.sendWithoutReply(new PmixRequest.DeregisterEvents(unwanted));
    }
  }
}
