package dev.convene.runtime.exchange;

import dev.convene.pmix.data.Proc;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Note;
import dev.convene.runtime.message.Plea;
import dev.convene.runtime.message.Tree;
import java.util.function.Consumer;

/** An Exchange's way to those of the other Nodes, and to the Head. */
public record Post(
    Tree tree, int self, Consumer<Message.Routed> carrier, Consumer<Message> parent) {
  void send(int to, Note note) {
    carrier.accept(new Message.Routed(self, to, note));
  }

  void petition(int ticket, Proc asker, Plea plea) {
    parent.accept(new Message.Petition(self, ticket, asker, plea));
  }
}
