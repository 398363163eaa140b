package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.HeadRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The output that one session pulls with {@code PMIx_IOF_pull}. The Head keeps a copy of it, and
 * this asks for the next batch only when the client has taken the last. Those requests are no
 * {@link Wait}s, since the rank does not wait for them.
 */
public final class Pulls {
  private static final int MAX_PULLS = 64;

  /** Sends a batch to the client, and runs {@code more} when it has room for the next. */
  public interface Receiver {
    void take(List<Published> pieces, Runnable more);
  }

  private final Session session;
  private final Router router;

  /** The Head's numbers of the pulls, by the client's ids. */
  private final Map<Long, Integer> numbers = new HashMap<>();

  Pulls(Session session) {
    this.session = session;
    router = session.job().exchange().router();
  }

  /** {@code channels} has PMIx's bits for stdout and stderr. */
  public void start(
      long id, List<Proc> sources, int channels, Consumer<Status> answer, Receiver receiver) {
    if (numbers.size() == MAX_PULLS) {
      session.notice("has " + MAX_PULLS + " pulls of output, which is the limit");
      answer.accept(Status.OUT_OF_RESOURCE);
    } else if (numbers.containsKey(id) || sources.isEmpty()) {
      answer.accept(Status.BAD_PARAMETER);
    } else {
      int number = router.newId();
      numbers.put(id, number);
      session.askHead(
          new HeadRequest.StartPull(number, sources, channels),
          reply -> {
            answer.accept(reply.status());
            if (reply.status().isSuccess()) {
              read(number, receiver);
            } else {
              numbers.remove(id, number);
            }
          });
    }
  }

  public Status end(long id) {
    Integer number = numbers.remove(id);
    if (number == null) {
      return Status.NOT_FOUND;
    }
    router.forget(number);
    router.tellHead(session.proc(), new HeadRequest.EndPull(number));
    return Status.SUCCESS;
  }

  void endAll() {
    List.copyOf(numbers.keySet()).forEach(this::end);
  }

  private void read(int number, Receiver receiver) {
    if (numbers.containsValue(number)) {
      router.askHead(
          number,
          session.proc(),
          new HeadRequest.ReadPull(number),
          reply -> receiver.take(reply.values(), () -> read(number, receiver)));
    }
  }
}
