package dev.convene.runtime.launch.starter;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.launch.link.NodeAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Starts one host's process from the root, and tells the Head where it listens. */
final class HostStart implements NodeStartup.Waiter {
  final NodeStartup startup;

  private final int id;
  private final Consumer<Message> head;
  private final Clock.Timer deadline;

  HostStart(
      StarterContext context,
      Message.StartHost request,
      Consumer<Message> head,
      Runnable commandEnded) {
    id = request.id();
    this.head = head;
    Starter starter = Starter.of(context.access(), context.environment());
    startup =
        new NodeStartup(context, starter, Map.of(id, request.host()), List.of(this), commandEnded);
    deadline = context.platform().clock().after(context.access().startTimeout(), this::timeOut);
  }

  @Override
  public void connect(Map<Integer, NodeAddress> addresses) {
    deadline.cancel();
    head.accept(new Message.HostListens(id, requireNonNull(addresses.get(id)).toString()));
  }

  @Override
  public void fail(String reason) {
    deadline.cancel();
    head.accept(new Message.HostNotStarted(id, reason));
  }

  @Override
  public void notice(String text) {
    head.accept(new Message.PoolNotice(text));
  }

  private void timeOut() {
    String reason = startup.timeoutReason();
    startup.close();
    fail(reason);
  }
}
