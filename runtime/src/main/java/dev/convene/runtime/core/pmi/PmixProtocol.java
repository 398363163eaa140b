package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The requests of a PMIx client that has joined. Each gets an answer, if only "not supported". */
final class PmixProtocol implements Protocol {
  private static final Optional<Duration> AT_ONCE = Optional.of(Duration.ZERO);

  private final ClientConnection client;
  private final Session session;
  private final Encoding encoding;
  private final String release;
  private final JobInfoCache jobInfos;
  private final PmixGroups groups;

  PmixProtocol(
      ClientConnection client,
      Session session,
      Encoding encoding,
      String release,
      JobInfoCache jobInfos) {
    this.release = release;
    groups = new PmixGroups(session);
    this.client = client;
    this.session = session;
    this.encoding = encoding;
    this.jobInfos = jobInfos;
  }

  @Override
  public boolean step(ReceiveBuffer in) {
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
      case Request.Describe _ -> send(tag, jobInfos.of(session.job(), encoding));
      case Request.Commit commit -> answer(tag, session.commit(commit.local(), commit.remote()));
      case Request.Fence fence -> fence(tag, "", fence.participants(), fence.directives());
      case Request.Connect connect -> connect(tag, connect);
      case Request.Disconnect disconnect ->
          fence(tag, "disconnect", disconnect.participants(), disconnect.directives());
      case Request.Construct construct ->
          groups.construct(
              construct,
              result ->
                  answer(
                      tag,
                      result.status(),
                      out -> Replies.grouped(out, release, construct.members(), result.number())));
      case Request.Destruct destruct ->
          groups.destruct(destruct.group(), status -> answer(tag, status));
      case Request.Spawn spawn ->
          SpawnReader.ask(session, spawn, Map.of(), (status, child) -> spawned(tag, status, child));
      case Request.Publish publish ->
          plead(tag, PmixDirectives.publish(publish.entries()), (out, found) -> out);
      case Request.Lookup lookup -> plead(tag, PmixDirectives.lookup(lookup), Replies::found);
      case Request.Unpublish unpublish ->
          plead(tag, new HeadRequest.Unpublish(unpublish.names()), (out, found) -> out);
      case Request.Notify notify ->
          plead(tag, PmixDirectives.notify(notify, session.proc()), (out, found) -> out);
      case Request.Query query -> plead(tag, PmixDirectives.query(query), PmixProtocol::infos);
      case Request.ResolvePeers peers ->
          plead(
              tag,
              PmixDirectives.resolve(HeadRequest.Question.PEERS, peers.job(), peers.host()),
              (out, found) -> out.list(DataType.PROC, found.getFirst().value().asList()));
      case Request.ResolveHosts hosts ->
          plead(
              tag,
              PmixDirectives.resolve(HeadRequest.Question.HOSTS, hosts.job(), ""),
              (out, found) -> Replies.hosts(out, List.of(found.getFirst().value().asString())));
      case Request.Log log -> answer(tag, log(log.entries()));
      case Request.Get get -> get(tag, get);
      case Request.Refresh refresh ->
          session.refresh(
              refresh.owner(),
              found -> send(tag, reply(Status.SUCCESS).entries(found.values()).toArray()));
      case Request.JobControl control ->
          PmixDirectives.signal(control.directives())
              .ifPresentOrElse(
                  signal ->
                      plead(
                          tag,
                          new HeadRequest.Kill(control.targets(), signal),
                          PmixProtocol::infos),
                  () -> cleanUp(tag, control.directives()));
      case Request.Abort abort -> {
        session.abort(abort.code(), abort.message());
        answer(tag, Status.SUCCESS);
      }
      case Request.Finalize _ -> {
        session.finish();
        answer(tag, Status.SUCCESS);
      }
      case Request.RegisterEvents register -> {
        // First, or the client would have no handler yet for the events that were kept.
        answer(tag, Status.SUCCESS);
        session.subscribe(register.codes(), this::push);
      }
      case Request.DeregisterEvents deregister ->
          session.unsubscribe(
              deregister.codes(), deregister.codes().contains(Request.DeregisterEvents.ALL));
      case Request.Other _ -> answer(tag, Status.NOT_SUPPORTED);
    }
  }

  private void fence(int tag, String purpose, List<Proc> participants, Directives directives) {
    session.fence(
        participants,
        new Session.FenceOptions(
            purpose, directives.isSet(PMIX_COLLECT_DATA), directives.timeLimit()),
        result -> answer(tag, result.status()));
  }

  private void connect(int tag, Request.Connect connect) {
    session.fence(
        connect.participants(),
        new Session.FenceOptions("connect", false, connect.directives().timeLimit()),
        result -> {
          Stream<String> others =
              connect.participants().stream()
                  .map(Proc::job)
                  .distinct()
                  .filter(job -> !job.equals(session.job().name()));
          List<byte[]> described =
              others
                  .flatMap(job -> session.job().otherJob(job).stream())
                  .map(job -> jobInfos.of(job, encoding))
                  .toList();
          answer(tag, result.status(), out -> Replies.connected(out, described));
        });
  }

  private void spawned(int tag, Status status, Optional<Namespace> child) {
    // The client reads a name whatever the status.
    send(
        tag,
        (child.isPresent()
                ? Replies.spawned(reply(status), jobInfos.of(child.get(), encoding))
                : Replies.hosts(reply(status), List.of()))
            .toArray());
  }

  private void plead(
      int tag, HeadRequest headRequest, BiFunction<Packer, List<Published>, Packer> rest) {
    session.askHead(
        headRequest, reply -> answer(tag, reply.status(), out -> rest.apply(out, reply.values())));
  }

  private static Packer infos(Packer out, List<Published> found) {
    return out.list(
        DataType.INFO, found.stream().map(each -> new Info(each.name(), each.value())).toList());
  }

  private Status log(Directives entries) {
    Status status = Status.NOT_SUPPORTED;
    for (StreamName stream : StreamName.values()) {
      Optional<String> text =
          entries.text(stream == StreamName.STDOUT ? PMIX_LOG_STDOUT : PMIX_LOG_STDERR);
      status = text.isPresent() ? session.log(stream, text.get()) : status;
    }
    return status;
  }

  private void get(int tag, Request.Get get) {
    Optional<Duration> limit =
        get.directives().isSet(PMIX_IMMEDIATE) ? AT_ONCE : get.directives().timeLimit();
    session.get(
        get.owner(),
        PmixGroups.storedKey(get),
        limit,
        found -> {
          Packer reply = reply(found.status());
          if (found.status().isSuccess()) {
            new ProcData(found.owner(), PmixGroups.answer(get, found.values())).write(reply);
          }
          send(tag, reply.toArray());
        });
  }

  private void cleanUp(int tag, Directives directives) {
    List<Storage.Cleanup> cleanup = new ArrayList<>();
    for (String file : directives.words(PMIX_REGISTER_CLEANUP)) {
      cleanup.add(new Storage.Cleanup(file, false, false, false, List.of()));
    }
    for (String folder : directives.words(PMIX_REGISTER_CLEANUP_DIR)) {
      cleanup.add(
          new Storage.Cleanup(
              folder,
              true,
              directives.isSet(PMIX_CLEANUP_RECURSIVE),
              directives.isSet(PMIX_CLEANUP_LEAVE_TOPDIR),
              directives.words(PMIX_CLEANUP_IGNORE)));
    }
    Status status = cleanup.isEmpty() ? Status.NOT_SUPPORTED : Status.SUCCESS;
    for (int i = 0; i < cleanup.size() && status.isSuccess(); i++) {
      // A relative path means nothing here: the rank may have changed its directory.
      status =
          cleanup.get(i).path().startsWith("/")
              ? session.removeAtEnd(cleanup.get(i))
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

  /** More follows only a success. */
  private void answer(int tag, Status status, UnaryOperator<Packer> rest) {
    send(tag, (status.isSuccess() ? rest.apply(reply(status)) : reply(status)).toArray());
  }

  private void push(Event event) {
    if (client.isSwamped()) {
      session.notice("reads no events, so one for it was dropped");
    } else {
      send(Replies.EVENT_TAG, Replies.event(encoding, event));
    }
  }

  private void send(int tag, byte[] body) {
    client.send(new Header(tag, body.length).toArray(0));
    client.send(body);
  }
}
