package dev.convene.runtime.core.pmi;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.core.message.HeadRequest;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * The server's side of PMIx after the handshake, for a rank or a tool.
 *
 * <p>Every message is a header with a tag, and a body. The order is:
 *
 * <ol>
 *   <li>The client asks for the description of its job.
 *   <li>It sends requests, and may send more before the replies come. A reply repeats the tag of
 *       its request. Replies can overtake each other: a fence or a spawn is answered when it ends.
 *   <li>Meanwhile the server sends events, and to a tool output, under fixed low tags.
 *   <li>The client finalizes, and closes the connection.
 * </ol>
 *
 * <p>This class serves the requests that mean the same for every client: queries, signals and the
 * registration of events. A subclass serves the others.
 *
 * <p>Invariants: each request gets exactly one reply, if only "not supported", because libpmix
 * waits for ever without one. The exception is the deregistration of events, which must get none.
 * The reply to a registration comes before the events that it asks for.
 *
 * <p>Caveats: a client reads only the status of a failed reply, except after a rank's spawn. A
 * status carries no text, so the reason for a refusal must reach the user in another way.
 */
public abstract class PmixProtocol implements Protocol {
  protected final ClientConnection client;
  protected final Encoding encoding;

  protected PmixProtocol(ClientConnection client, Encoding encoding) {
    this.client = client;
    this.encoding = encoding;
  }

  /** Serves any other request. {@code rest} has the arguments of a {@link PmixRequest.Other}. */
  protected abstract void serve(int tag, PmixRequest request, Unpacker rest);

  protected abstract void askHead(HeadRequest request, Consumer<HeadRequest.Reply> answer);

  /** Starts to send the events with these codes, or with no codes all events. */
  protected abstract void subscribe(List<Integer> codes);

  protected abstract void unsubscribe(List<Integer> codes);

  @Override
  public final boolean step(ReceiveBuffer in) {
    ReceiveBuffer.PmixMessage message = in.takePmixMessage();
    if (message != null) {
      receive(message);
    }
    return message != null;
  }

  @SuppressWarnings("IfChainToSwitch") // Every MPI rank passes here, and a switch is slow to link.
  public final void receive(ReceiveBuffer.PmixMessage message) {
    int tag = message.tag();
    // Unsigned, because libpmix 6 takes its tags from the upper half when it started the launcher.
    if (Integer.compareUnsigned(tag, Header.FIRST_REQUEST_TAG) < 0) {
      return; // A heartbeat, or an event that a tool passes on to its child. Neither is answered.
    }
    Unpacker in = new Unpacker(message.body(), encoding);
    PmixRequest request = PmixRequest.read(in);
    if (request instanceof PmixRequest.Query query) {
      askHead(tag, HeadRequests.query(query), Replies::infos);
    } else if (request instanceof PmixRequest.JobControl control) {
      HeadRequests.kill(control)
          .ifPresentOrElse(
              kill -> askHead(tag, kill, Replies::infos), () -> serve(tag, control, in));
    } else if (request instanceof PmixRequest.RegisterEvents register) {
      answer(tag, Status.SUCCESS);
      subscribe(register.codes());
    } else if (request instanceof PmixRequest.DeregisterEvents deregister) {
      unsubscribe(deregister.codes());
    } else {
      serve(tag, request, in);
    }
  }

  /** Asks the Head, and replies with its status. {@code rest} packs its values after a success. */
  final void askHead(
      int tag, HeadRequest request, BiFunction<Packer, List<Published>, Packer> rest) {
    askHead(request, reply -> answer(tag, reply.status(), out -> rest.apply(out, reply.values())));
  }

  final void askHead(int tag, HeadRequest request) {
    askHead(request, reply -> answer(tag, reply.status()));
  }

  protected final void answer(int tag, Status status) {
    answer(tag, status, out -> out);
  }

  /** {@code rest} packs what follows the status, and is used only after a success. */
  protected final void answer(int tag, Status status, UnaryOperator<Packer> rest) {
    client.send(tag, (status.isSuccess() ? rest.apply(reply(status)) : reply(status)).toArray());
  }

  protected final void sendEvent(Event event) {
    client.send(Replies.EVENT_TAG, Replies.event(encoding, event));
  }

  final Packer reply(Status status) {
    return new Packer(encoding).status(status);
  }
}
