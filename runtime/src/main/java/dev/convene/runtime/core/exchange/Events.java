package dev.convene.runtime.core.exchange;

import static dev.convene.pmix.standard.Standard.PMIX_EVENT_NON_DEFAULT;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.Message;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One job's PMIx events on this host. The latest events are kept for handlers that are registered
 * later.
 */
final class Events {
  private static final int MAX_KEPT = 1024;

  private record KeptEvent(long serial, Message.DeliverEvent delivery) {}

  private final Namespace job;
  private final Deque<KeptEvent> kept = new ArrayDeque<>();
  private final Map<Session, Subscription> subscriptions = new LinkedHashMap<>();
  private long serial;

  Events(Namespace job) {
    this.job = job;
  }

  void deliver(Message.DeliverEvent delivery) {
    KeptEvent event = new KeptEvent(++serial, delivery);
    if (delivery.kept() && job.quota().take(weight(event))) {
      kept.add(event);
    }
    if (kept.size() > MAX_KEPT) {
      KeptEvent oldest = kept.remove();
      job.quota().take(-weight(oldest));
      subscriptions.values().forEach(subscription -> subscription.forget(oldest.serial()));
    }
    subscriptions.forEach((session, subscription) -> subscription.offer(session, event));
  }

  /** Gives an event to one session if that has named its code, and does not keep it. */
  void deliverTo(Session session, Event event) {
    Subscription subscription = subscriptions.get(session);
    if (subscription != null && subscription.codes.contains(event.code())) {
      subscription.receiver.accept(event);
    }
  }

  /**
   * Subscribes a session to the events with these codes. With no codes, it gets all events that are
   * for default handlers.
   */
  void subscribe(Session session, List<Integer> codes, Consumer<Event> receiver) {
    Subscription subscription =
        subscriptions.computeIfAbsent(session, key -> new Subscription(receiver));
    subscription.all |= codes.isEmpty();
    subscription.codes.addAll(codes);
    kept.forEach(event -> subscription.offer(session, event));
  }

  void unsubscribe(Session session, List<Integer> codes, boolean all) {
    Subscription subscription = subscriptions.get(session);
    if (subscription != null) {
      subscription.all &= !all;
      codes.forEach(subscription.codes::remove);
    }
  }

  void forget(Session session) {
    subscriptions.remove(session);
  }

  private static boolean isForDefaultHandlers(Event event) {
    return event.details().stream()
        .noneMatch(
            info ->
                info.key().equals(PMIX_EVENT_NON_DEFAULT) && !info.value().equals(Value.of(false)));
  }

  private static long weight(KeptEvent event) {
    return Quota.weight(event.delivery().event());
  }

  private final class Subscription {
    private final Consumer<Event> receiver;
    private final Set<Integer> codes = new HashSet<>();
    private final Set<Long> delivered = new HashSet<>();

    /**
     * The ends of jobs that only a default handler has had. A daemon that names the code later
     * waits for its target's end, so it gets them again.
     */
    private final Set<Long> endsForDefault = new HashSet<>();

    private boolean all;

    Subscription(Consumer<Event> receiver) {
      this.receiver = receiver;
    }

    void forget(long serial) {
      delivered.remove(serial);
      endsForDefault.remove(serial);
    }

    void offer(Session session, KeptEvent offered) {
      Event event = offered.delivery().event();
      boolean meant =
          offered.delivery().ranks().contains(session.rank())
              && !event.source().equals(session.proc());
      boolean wanted = codes.contains(event.code()) || (all && isForDefaultHandlers(event));
      Set<Long> had =
          event.code() == Event.JOB_END && !codes.contains(event.code())
              ? endsForDefault
              : delivered;
      if (meant
          && wanted
          && !had.contains(offered.serial())
          && !delivered.contains(offered.serial())) {
        if (!kept.isEmpty() && kept.getLast().serial() >= offered.serial()) {
          had.add(offered.serial());
        }
        receiver.accept(event);
      }
    }
  }
}
