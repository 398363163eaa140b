package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.function.Consumer;

/** An Exchange's way to those of the other Nodes, and to the Head. */
public record Router(
    Tree tree, int self, Consumer<Message.Routed> carrier, Consumer<Message> parent) {
  void send(int to, ExchangeMessage exchangeMessage) {
    carrier.accept(new Message.Routed(self, to, exchangeMessage));
  }

  void petition(int ticket, Proc asker, HeadRequest headRequest) {
    parent.accept(new Message.RequestToHead(self, ticket, asker, headRequest));
  }
}
