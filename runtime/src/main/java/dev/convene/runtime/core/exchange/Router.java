package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.ExchangeMessage;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Sends an Exchange's messages to the Exchanges of other Nodes, and its requests to the Head. */
public final class Router {
  final Tree tree;
  final int self;

  private final Consumer<Message.Routed> nodes;
  private final Network children;
  private final Consumer<Message> parent;

  /** The requests that the Head has not answered yet, by their ids. */
  private final Map<Integer, Consumer<HeadRequest.Reply>> pending = new HashMap<>();

  private int lastId;

  public Router(
      Tree tree,
      int self,
      Consumer<Message.Routed> nodes,
      Network children,
      Consumer<Message> parent) {
    this.children = children;
    this.tree = tree;
    this.self = self;
    this.nodes = nodes;
    this.parent = parent;
  }

  void send(int to, ExchangeMessage message) {
    nodes.accept(new Message.Routed(self, to, message));
  }

  void sendToChildren(List<Integer> to, ExchangeMessage message) {
    children.send(to, new Message.Routed(self, Message.Routed.CHILDREN, message));
  }

  /** Sends a request to the Head. The reply is dropped if the wait ends first. */
  void askHead(Wait wait, Proc asker, HeadRequest request, Consumer<HeadRequest.Reply> answer) {
    int id = newId();
    wait.atEnd(() -> forget(id));
    askHead(id, asker, request, reply -> wait.answer(() -> answer.accept(reply)));
  }

  /** Sends a request under an id from {@link #newId}, which is free again after the reply. */
  void askHead(int id, Proc asker, HeadRequest request, Consumer<HeadRequest.Reply> answer) {
    pending.put(id, answer);
    parent.accept(new Message.RequestToHead(self, id, asker, request));
  }

  int newId() {
    return ++lastId;
  }

  /** Drops the reply to a request, if it still comes. */
  void forget(int id) {
    pending.remove(id);
  }

  /** Sends a request whose reply is not needed. */
  void tellHead(Proc asker, HeadRequest request) {
    parent.accept(new Message.RequestToHead(self, newId(), asker, request));
  }

  void replied(Message.ReplyFromHead message) {
    Consumer<HeadRequest.Reply> answer = pending.remove(message.id());
    if (answer != null) {
      answer.accept(message.reply());
    }
  }
}
