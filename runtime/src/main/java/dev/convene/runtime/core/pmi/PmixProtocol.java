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
import dev.convene.runtime.core.exchange.MessageQuota;
import dev.convene.runtime.core.exchange.Quota;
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
 *   <li>Meanwhile the server sends events and output, under fixed low tags.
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
  private static final int HEARTBEAT_TAG = 1;

  protected final ClientConnection client;
  protected final Encoding encoding;

  final MessageMemory memory;

  protected PmixProtocol(ClientConnection client, Encoding encoding, MessageQuota quota) {
    memory = new MessageMemory(client, quota);
    this.client = client;
    this.encoding = encoding;
  }

  /** Serves any other request. {@code rest} has the arguments of a {@link PmixRequest.Other}. */
  protected abstract void serve(int tag, PmixRequest request, Unpacker rest);

  protected abstract void askHead(HeadRequest request, Consumer<HeadRequest.Reply> answer);

  /** Answers with a status of failure, and tells the user the reason. */
  protected abstract void refuse(int tag, Status status, String reason);

  /** Starts to send the events with these codes, or with no codes all events. */
  protected abstract void subscribe(List<Integer> codes);

  protected abstract void unsubscribe(List<Integer> codes);

  /** The client has called {@code PMIx_Heartbeat}. */
  protected void heartbeat() {}

  @Override
  public final boolean step(ReceiveBuffer in) {
    int length = in.nextPmixLength();
    ReceiveBuffer.PmixMessage message =
        length >= 0 && memory.admit(length) ? in.takePmixMessage() : null;
    if (message != null) {
      receive(message);
    }
    return message != null;
  }

  @SuppressWarnings("IfChainToSwitch") // Every MPI rank passes here, and a switch is slow to link.
  public final void receive(ReceiveBuffer.PmixMessage message) {
    int tag = message.tag();
    memory.received(tag);
    // Unsigned, because libpmix 6 takes its tags from the upper half when it started the launcher.
    if (Integer.compareUnsigned(tag, Header.FIRST_REQUEST_TAG) < 0) {
      // A heartbeat, or an event that a tool passes on to its child. Neither is answered.
      memory.answered(tag);
      if (tag == HEARTBEAT_TAG) {
        heartbeat();
      }
      return;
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
      memory.answered(tag);
      unsubscribe(deregister.codes());
    } else {
      serve(tag, request, in);
    }
  }

  /** Asks the Head, and replies with its status. {@code rest} packs its values after a success. */
  final void askHead(
      int tag, HeadRequest request, BiFunction<Packer, List<Published>, Packer> rest) {
    askHead(request, reply -> answer(tag, reply, rest));
  }

  /** Runs work that replies with values of this weight, when there is memory to pack them. */
  final void whenRoom(int tag, long weight, Runnable reply) {
    memory.reply(weight, reply, reason -> refuse(tag, Status.OUT_OF_RESOURCE, reason));
  }

  /** Sends the reply to a request. */
  protected final void send(int tag, byte[] reply) {
    memory.answered(tag);
    client.send(tag, reply);
  }

  final void askHead(int tag, HeadRequest request) {
    askHead(request, reply -> answer(tag, reply.status()));
  }

  final void answer(
      int tag, HeadRequest.Reply reply, BiFunction<Packer, List<Published>, Packer> rest) {
    long weight = 0;
    for (Published each : reply.values()) {
      weight += Quota.weight(each.value());
    }
    whenRoom(
        tag, weight, () -> answer(tag, reply.status(), out -> rest.apply(out, reply.values())));
  }

  protected final void answer(int tag, Status status) {
    answer(tag, status, out -> out);
  }

  /** {@code rest} packs what follows the status, and is used only after a success. */
  protected final void answer(int tag, Status status, UnaryOperator<Packer> rest) {
    send(tag, (status.isSuccess() ? rest.apply(reply(status)) : reply(status)).toArray());
  }

  protected final void sendEvent(Event event) {
    client.send(Replies.EVENT_TAG, Replies.event(encoding, event));
  }

  final Packer reply(Status status) {
    return new Packer(encoding).status(status);
  }
}
