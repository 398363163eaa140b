package dev.convene.runtime.exchange;

import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Note;
import dev.convene.runtime.message.Tree;
import java.util.function.Consumer;

/** An Exchange's way to those of the other Nodes. */
public record Post(Tree tree, int self, Consumer<Message.Routed> carrier) {
  void send(int to, Note note) {
    carrier.accept(new Message.Routed(self, to, note));
  }
}
