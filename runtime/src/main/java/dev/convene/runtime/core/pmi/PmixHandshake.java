package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.RankState;
import java.util.Optional;

/**
 * The PMIx handshake on a Node's port, in which a rank says who it is. Then {@link
 * PmixRankProtocol} takes over.
 */
final class PmixHandshake implements Protocol {
  private static final String NO_SUCH_RANK = "it names no rank that runs here";

  private final ClientConnection client;
  private final Exchange exchange;
  private final JobInfoCache jobInfos;

  PmixHandshake(ClientConnection client, Exchange exchange, JobInfoCache jobInfos) {
    this.client = client;
    this.exchange = exchange;
    this.jobInfos = jobInfos;
  }

  @Override
  public boolean step(ReceiveBuffer in) {
    byte[] body = in.takePmixHandshake();
    if (body == null) {
      return false;
    }
    Handshake hello = Handshake.read(body).orElse(null);
    if (hello == null) {
      admitDaemon(body);
      return true;
    }
    RankState rankState = exchange.runningRank(hello.proc()).orElse(null);
    if (rankState == null) {
      client.report(NO_SUCH_RANK);
      refuse(Status.NOT_FOUND);
      return true;
    }
    Optional<String> refusal = hello.refusal();
    if (refusal.isPresent()) {
      rankState.refuse(refusal.get());
      refuse(Status.NOT_SUPPORTED);
    } else {
      serve(rankState, Encoding.named(hello.encoding()).orElseThrow(), hello.version());
      client.send(Handshake.answer(Status.SUCCESS, rankState.rank()));
    }
    return true;
  }

  /**
   * A debugger's daemon is a rank that sends a tool's handshake. Like any tool, it is refused with
   * no status.
   */
  private void admitDaemon(byte[] body) {
    ToolHandshake hello = ToolHandshake.read(body).orElse(null);
    if (hello == null) {
      throw new MalformedException(
          "its role, security module, encoding or buffer type is not supported");
    } else if (!hello.launched()) {
      throw new MalformedException("PMIx tools are not served here; see --allow-tools");
    }
    Proc name = hello.name().orElseThrow();
    RankState rankState =
        exchange.runningRank(name).orElseThrow(() -> new MalformedException(NO_SUCH_RANK));
    serve(rankState, hello.encoding(), hello.version());
    client.send(hello.answer(name, new Proc("convene", 0)));
  }

  private void serve(RankState rank, Encoding encoding, String release) {
    client.switchTo(new PmixRankProtocol(client, client.join(rank), encoding, release, jobInfos));
  }

  /**
   * Closes the connection only when the client sends again. libpmix 4 and 5 ignore a refusal, and
   * wait for ever if the connection ends before their first request.
   */
  private void refuse(Status status) {
    client.send(Handshake.answer(status, 0));
    client.switchTo(
        in -> {
          if (in.size() > 0) {
            client.hangUp();
          }
          return false;
        });
  }
}
