package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.platform.Connection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Takes each new connection to a Node, and finds out which protocol it speaks. */
public final class Acceptor {
  /** How many connections may be open, beyond one a rank, that have not said who they are. */
  public static final int SPARE_STRANGERS = 16;

  private final Exchange exchange;
  private final Consumer<String> trouble;
  private final Set<ClientConnection> strangers = new LinkedHashSet<>();
  private final JobInfoCache jobInfos = new JobInfoCache();

  public Acceptor(Exchange exchange, Consumer<String> trouble) {
    this.exchange = exchange;
    this.trouble = trouble;
  }

  public void accept(Connection connection) {
    // The oldest goes, so that idle connections can neither use up descriptors nor keep ranks out.
    while (strangers.size() >= exchange.runningRanks() + SPARE_STRANGERS) {
      strangers.iterator().next().drop("it is one of too many that have said nothing");
    }
    ClientConnection client = new ClientConnection(connection, trouble, strangers::remove);
    strangers.add(client);
    client.start(in -> greet(client, in));
  }

  private boolean greet(ClientConnection client, ReceiveBuffer in) {
    if (in.size() == 0) {
      return false;
    }
    client.become(
        switch (in.peek(1)[0]) {
          case -1 -> new PmixHandshake(client, exchange, jobInfos);
          case 'c' -> new Pmi1Protocol(client, exchange);
          default -> throw new MalformedException("it speaks neither PMIx nor PMI");
        });
    return true;
  }
}
