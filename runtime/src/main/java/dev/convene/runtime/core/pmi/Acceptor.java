package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.platform.Connection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Takes each new connection to a Node, and finds out which protocol it speaks. */
public final class Acceptor {
  /**
   * How many connections may be open, beyond one for each rank, before their handshakes are over.
   */
  public static final int SPARE_CONNECTIONS = 16;

  private final Exchange exchange;
  private final Consumer<String> warnings;
  private final Set<ClientConnection> unidentified = new LinkedHashSet<>();
  private final JobInfoCache jobInfos = new JobInfoCache();

  public Acceptor(Exchange exchange, Consumer<String> warnings) {
    this.exchange = exchange;
    this.warnings = warnings;
  }

  public void accept(Connection connection) {
    // The oldest is closed, so that idle connections can neither use up descriptors nor keep ranks
    // out.
    while (unidentified.size() >= exchange.runningRanks() + SPARE_CONNECTIONS) {
      unidentified.iterator().next().drop("it is one of too many that have said nothing");
    }
    ClientConnection client = new ClientConnection(connection);
    client.handOver(
        reason -> warnings.accept("closed a connection: " + reason),
        () -> unidentified.remove(client));
    unidentified.add(client);
    client.start(in -> chooseProtocol(client, in));
  }

  /** Serves the socket that a rank has inherited as {@code PMI_FD}. It needs no identification. */
  public static void serveInherited(Connection connection, Exchange exchange, RankState rank) {
    ClientConnection client = new ClientConnection(connection);
    client.handOver(
        reason -> rank.job().notice("closed the PMI_FD of rank " + rank.rank() + ": " + reason),
        () -> {});
    rank.startedWith(client);
    client.start(new Pmi1Protocol(client, exchange, rank));
  }

  private boolean chooseProtocol(ClientConnection client, ReceiveBuffer in) {
    if (in.size() == 0) {
      return false;
    }
    client.switchTo(
        switch (in.peek(1)[0]) {
          case -1 -> new PmixHandshake(client, exchange, jobInfos);
          case 'c' -> new Pmi1Protocol(client, exchange, null);
          default -> throw new MalformedException("it speaks neither PMIx nor PMI");
        });
    return true;
  }
}
