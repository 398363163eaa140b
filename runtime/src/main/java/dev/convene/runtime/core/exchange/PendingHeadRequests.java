package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** This Node's open questions to the Head. */
final class PendingHeadRequests {
  private final Router router;
  private final Map<Integer, Consumer<HeadRequest.Reply>> open = new HashMap<>();
  private int lastTicket;

  PendingHeadRequests(Router router) {
    this.router = router;
  }

  /** The answer is dropped if the wait ends first. */
  void ask(Wait wait, Proc asker, HeadRequest headRequest, Consumer<HeadRequest.Reply> answer) {
    int ticket = ++lastTicket;
    open.put(ticket, reply -> wait.answer(() -> answer.accept(reply)));
    wait.atEnd(() -> open.remove(ticket));
    router.petition(ticket, asker, headRequest);
  }

  /** Sends a plea whose answer nobody needs. */
  void tell(Proc asker, HeadRequest headRequest) {
    router.petition(++lastTicket, asker, headRequest);
  }

  void answered(Message.ReplyFromHead answer) {
    open.getOrDefault(answer.id(), reply -> {}).accept(answer.reply());
  }
}
