package dev.convene.runtime.face;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.exchange.Exchange;
import dev.convene.runtime.platform.Connection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Takes each new connection to a Node, and finds out which protocol it speaks. */
public final class Reception {
  /** How many connections may be open, beyond one a rank, that have not said who they are. */
  public static final int SPARE_STRANGERS = 16;

  private final Exchange exchange;
  private final Consumer<String> trouble;
  private final Set<Conversation> strangers = new LinkedHashSet<>();
  private final Descriptions descriptions = new Descriptions();

  public Reception(Exchange exchange, Consumer<String> trouble) {
    this.exchange = exchange;
    this.trouble = trouble;
  }

  public void accept(Connection connection) {
    // The oldest goes, so that idle connections can neither use up descriptors nor keep ranks out.
    while (strangers.size() >= exchange.population() + SPARE_STRANGERS) {
      strangers.iterator().next().drop("it is one of too many that have said nothing");
    }
    Conversation conversation = new Conversation(connection, trouble, strangers::remove);
    strangers.add(conversation);
    conversation.start(in -> greet(conversation, in));
  }

  private boolean greet(Conversation conversation, Inbox in) {
    if (in.size() == 0) {
      return false;
    }
    conversation.become(
        switch (in.peek(1)[0]) {
          case -1 -> new PmixFace(conversation, exchange, descriptions);
          case 'c' -> new Pmi1Face(conversation, exchange);
          default -> throw new MalformedException("it speaks neither PMIx nor PMI");
        });
    return true;
  }
}
