package dev.convene.runtime.face;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.exchange.Session;
import dev.convene.runtime.platform.Storage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The requests of a PMIx client that has joined. Each gets an answer, if only "not supported". */
final class PmixRequests implements Face {
  private static final Optional<Duration> AT_ONCE = Optional.of(Duration.ZERO);

  private final Conversation conversation;
  private final Session session;
  private final Encoding encoding;
  private final Descriptions descriptions;

  PmixRequests(
      Conversation conversation, Session session, Encoding encoding, Descriptions descriptions) {
    this.conversation = conversation;
    this.session = session;
    this.encoding = encoding;
    this.descriptions = descriptions;
  }

  @Override
  public boolean step(Inbox in) {
    if (in.size() < Header.SIZE) {
      return false;
    }
    Header header = Header.read(in.peek(Header.SIZE));
    byte[] body = in.take(Header.SIZE, header.length());
    // Under the lowest tags come heartbeats, which want no answer.
    if (body != null && Integer.compareUnsigned(header.tag(), Header.FIRST_REQUEST_TAG) >= 0) {
      handle(header.tag(), Request.read(new Unpacker(body, encoding)));
    }
    return body != null;
  }

  private void handle(int tag, Request request) {
    switch (request) {
      case Request.Describe _ -> send(tag, descriptions.of(session.job(), encoding));
      case Request.Commit commit -> answer(tag, session.commit(commit.local(), commit.remote()));
      case Request.Fence fence ->
          session.fence(
              fence.participants(),
              fence.directives().isSet(Directives.COLLECT),
              fence.directives().timeLimit(),
              status -> answer(tag, status));
      case Request.Get get -> get(tag, get);
      case Request.Refresh refresh ->
          session.refresh(
              refresh.owner(),
              found -> send(tag, reply(Status.SUCCESS).entries(found.values()).toArray()));
      case Request.JobControl control -> control(tag, control.directives());
      case Request.Abort abort -> {
        session.abort(abort.code(), abort.message());
        answer(tag, Status.SUCCESS);
      }
      case Request.Finalize _ -> {
        session.finish();
        answer(tag, Status.SUCCESS);
      }
      // The only event would be a rank's failure, and that ends the job.
      case Request.RegisterEvents _ -> answer(tag, Status.SUCCESS);
      case Request.DeregisterEvents _ -> {}
      default -> answer(tag, Status.NOT_SUPPORTED);
    }
  }

  private void get(int tag, Request.Get get) {
    Optional<Duration> limit =
        get.directives().isSet(Directives.IMMEDIATE) ? AT_ONCE : get.directives().timeLimit();
    session.get(
        get.owner(),
        get.key(),
        limit,
        found -> {
          Packer reply = reply(found.status());
          if (found.status().isSuccess()) {
            new ProcData(found.owner(), found.values()).write(reply);
          }
          send(tag, reply.toArray());
        });
  }

  private void control(int tag, Directives directives) {
    List<Storage.Litter> litter = new ArrayList<>();
    for (String file : directives.words("pmix.reg.cleanup")) {
      litter.add(new Storage.Litter(file, false, false, false, List.of()));
    }
    for (String folder : directives.words("pmix.reg.cleanupdir")) {
      litter.add(
          new Storage.Litter(
              folder,
              true,
              directives.isSet("pmix.clnup.recurse"),
              directives.isSet("pmix.clnup.lvtop"),
              directives.words("pmix.clnup.ignore")));
    }
    Status status = litter.isEmpty() ? Status.NOT_SUPPORTED : Status.SUCCESS;
    for (int i = 0; i < litter.size() && status.isSuccess(); i++) {
      // A relative path means nothing here: the rank may have changed its directory.
      status =
          litter.get(i).path().startsWith("/")
              ? session.removeAtEnd(litter.get(i))
              : Status.BAD_PARAMETER;
    }
    send(tag, reply(status).list(DataType.INFO, List.of()).toArray());
  }

  private Packer reply(Status status) {
    return new Packer(encoding).status(status);
  }

  private void answer(int tag, Status status) {
    send(tag, reply(status).toArray());
  }

  private void send(int tag, byte[] body) {
    conversation.send(new Header(tag, body.length).toArray(0));
    conversation.send(body);
  }
}
