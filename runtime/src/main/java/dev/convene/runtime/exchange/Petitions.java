package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Plea;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** This Node's open questions to the Head. */
final class Petitions {
  private final Post post;
  private final Map<Integer, Consumer<Plea.Reply>> open = new HashMap<>();
  private int lastTicket;

  Petitions(Post post) {
    this.post = post;
  }

  /** The answer is dropped if the wait ends first. */
  void ask(Wait wait, Proc asker, Plea plea, Consumer<Plea.Reply> answer) {
    int ticket = ++lastTicket;
    open.put(ticket, reply -> wait.answer(() -> answer.accept(reply)));
    wait.atEnd(() -> open.remove(ticket));
    post.petition(ticket, asker, plea);
  }

  /** Sends a plea whose answer nobody needs. */
  void tell(Proc asker, Plea plea) {
    post.petition(++lastTicket, asker, plea);
  }

  void answered(Message.Answer answer) {
    open.getOrDefault(answer.ticket(), reply -> {}).accept(answer.reply());
  }
}
