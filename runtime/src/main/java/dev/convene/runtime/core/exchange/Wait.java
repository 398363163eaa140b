package dev.convene.runtime.core.exchange;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * A rank's request that has no answer yet. When the wait ends, for any reason, its timers are
 * cancelled and it leaves every list that it is in.
 */
final class Wait {
  private final Session session;

  private final List<Runnable> undo = new ArrayList<>();

  private final String reason;

  /** Starts a wait. {@code reason} continues the words "the rank waits", as in "in a fence". */
  Wait(Session session, String reason) {
    this.reason = reason;
    this.session = session;

    session.waits().add(this);
  }

  String reason() {
    return reason;
  }

  int rank() {
    return session.rank();
  }

  /** Runs work after a delay, unless the wait has ended by then. */
  void after(Duration delay, Runnable work) {
    undo.add(session.job().clock().after(delay, work)::cancel);
  }

  void atEnd(Runnable work) {
    undo.add(work);
  }

  /** Keeps an entry in a collection for as long as the wait lasts. */
  <T> void list(T entry, Collection<T> in) {
    in.add(entry);
    undo.add(() -> in.remove(entry));
  }

  /** Ends the wait and gives its answer, unless it has ended already. */
  void answer(Runnable reply) {
    if (end()) {
      reply.run();
    }
  }

  /** Ends the wait. Returns false if it had ended already, and then it must not be answered. */
  boolean end() {
    if (!session.waits().remove(this)) {
      return false;
    }
    undo.forEach(Runnable::run);
    return true;
  }
}
