package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_CLEANUP_IGNORE;
import static dev.convene.pmix.standard.Standard.PMIX_CLEANUP_LEAVE_TOPDIR;
import static dev.convene.pmix.standard.Standard.PMIX_CLEANUP_RECURSIVE;
import static dev.convene.pmix.standard.Standard.PMIX_COLLECT_DATA;
import static dev.convene.pmix.standard.Standard.PMIX_IMMEDIATE;
import static dev.convene.pmix.standard.Standard.PMIX_LOG_MSG;
import static dev.convene.pmix.standard.Standard.PMIX_LOG_STDERR;
import static dev.convene.pmix.standard.Standard.PMIX_LOG_STDOUT;
import static dev.convene.pmix.standard.Standard.PMIX_REGISTER_CLEANUP;
import static dev.convene.pmix.standard.Standard.PMIX_REGISTER_CLEANUP_DIR;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.IoForwarding;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Quota;
import dev.convene.runtime.core.exchange.RankServices.TopologyForm;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.StreamName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Serves a rank's PMIx requests, by calls on its {@link Session}. */
final class PmixRankProtocol extends PmixProtocol {
  private static final Optional<Duration> AT_ONCE = Optional.of(Duration.ZERO);

  /** With this many of its events unanswered, a rank's further requests are not read. */
  private static final int MAX_OPEN_EVENTS = 64;

  private final Session session;

  /** The version of the rank's libpmix. */
  private final String release;

  private final JobInfoCache jobInfos;
  private final PmixGroups groups;
  private int openEvents;

  PmixRankProtocol(
      ClientConnection client,
      Session session,
      Encoding encoding,
      String release,
      JobInfoCache jobInfos) {
    super(client, encoding, session.job().messageQuota());
    this.session = session;
    this.release = release;
    this.jobInfos = jobInfos;
    groups = new PmixGroups(session, release);
  }

  /** Serves the requests that every MPI job makes. */
  @Override
  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  protected void serve(int tag, PmixRequest request, Unpacker rest) {
    if (request instanceof PmixRequest.Describe) {
      session.topology(
          TopologyForm.TEXT, xml -> send(tag, jobInfos.of(session.job(), encoding, xml)));
    } else if (request instanceof PmixRequest.Commit commit) {
      answer(tag, session.commit(commit.local(), commit.remote()));
    } else if (request instanceof PmixRequest.Fence fence) {
      fence(tag, "", fence.participants(), fence.directives());
    } else if (request instanceof PmixRequest.Notify notify) {
      notify(tag, notify);
    } else if (request instanceof PmixRequest.Get get) {
      get(tag, get);
    } else if (request instanceof PmixRequest.JobControl control) {
      cleanUp(tag, control.directives());
    } else if (request instanceof PmixRequest.Finalize) {
      session.finish();
      answer(tag, Status.SUCCESS);
    } else {
      serveOther(tag, request, rest);
    }
  }

  private void serveOther(int tag, PmixRequest request, Unpacker rest) {
    switch (request) {
      case PmixRequest.Connect connect -> connect(tag, connect);
      case PmixRequest.Disconnect disconnect ->
          fence(tag, "disconnect", disconnect.participants(), disconnect.directives());
      case PmixRequest.Construct construct ->
          groups.construct(construct, result -> constructed(tag, construct.members(), result));
      case PmixRequest.Destruct destruct ->
          groups.destruct(destruct.group(), rest, status -> answer(tag, status));
      case PmixRequest.Spawn spawn ->
          SpawnReader.ask(session, spawn, Map.of(), (status, child) -> spawned(tag, status, child));
      case PmixRequest.Publish publish -> askHead(tag, HeadRequests.publish(publish.entries()));
      case PmixRequest.Lookup lookup -> askHead(tag, HeadRequests.lookup(lookup), Replies::found);
      case PmixRequest.Unpublish unpublish ->
          askHead(tag, new HeadRequest.Unpublish(unpublish.names()));
      case PmixRequest.ResolvePeers peers ->
          askHead(
              tag,
              HeadRequests.resolve(HeadRequest.Question.PEERS, peers.job(), peers.host()),
              (out, found) -> out.list(DataType.PROC, found.getFirst().value().asList()));
      case PmixRequest.ResolveHosts hosts ->
          askHead(
              tag,
              HeadRequests.resolve(HeadRequest.Question.HOSTS, hosts.job(), ""),
              (out, found) -> Replies.hosts(out, List.of(found.getFirst().value().asString())));
      case PmixRequest.Log log -> answer(tag, log(log.entries()));
      case PmixRequest.Refresh refresh ->
          session.refresh(
              refresh.owner(),
              found ->
                  whenRoom(
                      tag,
                      found,
                      () -> send(tag, reply(Status.SUCCESS).entries(found.values()).toArray())));
      case PmixRequest.Abort abort -> {
        session.abort(abort.code(), abort.message());
        answer(tag, Status.SUCCESS);
      }
      case PmixRequest.Monitor monitor when ResourceMonitors.serves(monitor) ->
          ResourceMonitors.start(session, monitor, reply -> answer(tag, reply, Replies::infos));
      case PmixRequest.Monitor monitor ->
          answer(
              tag, PmixMonitors.serve(session, monitor), out -> out.list(DataType.INFO, List.of()));
      case PmixRequest.Other(int code) when code == IoForwarding.PULL ->
          pull(tag, IoForwarding.pull(rest));
      case PmixRequest.Other(int code) when code == IoForwarding.DEREGISTER ->
          answer(tag, session.pulls().end(IoForwarding.deregister(rest)));
      case PmixRequest.Other _ -> answer(tag, Status.NOT_SUPPORTED);
      default -> throw new IllegalArgumentException("not a request of ranks alone: " + request);
    }
  }

  @Override
  protected void askHead(HeadRequest request, Consumer<HeadRequest.Reply> answer) {
    if (request instanceof HeadRequest.Query query) {
      new HostQueries(session).answer(query, answer);
    } else {
      session.askHead(request, answer);
    }
  }

  @Override
  protected void subscribe(List<Integer> codes) {
    session.subscribe(codes, this::push);
    if (codes.contains(PMIX_PROCESS_SET_DEFINE)) {
      ProcessSets.definitions(session.job()).forEach(this::push);
    }
  }

  @Override
  protected void unsubscribe(List<Integer> codes) {
    session.unsubscribe(codes, codes.contains(PmixRequest.DeregisterEvents.ALL));
  }

  @Override
  protected void heartbeat() {
    session.heartbeat();
  }

  @Override
  protected void refuse(int tag, Status status, String reason) {
    session.notice(reason);
    answer(tag, status);
  }

  private void whenRoom(int tag, Session.GetResult found, Runnable reply) {
    whenRoom(tag, Quota.growth(Map.of(), found.values()), reply);
  }

  private void notify(int tag, PmixRequest.Notify notify) {
    groups.raised(notify.code());
    if (++openEvents == MAX_OPEN_EVENTS) {
      client.pause();
    }
    askHead(
        HeadRequests.notify(notify, session.proc()),
        reply -> {
          answer(tag, reply.status());
          if (openEvents-- == MAX_OPEN_EVENTS) {
            client.resume();
          }
        });
  }

  private void fence(int tag, String purpose, List<Proc> participants, Directives directives) {
    session.fence(
        participants,
        new Session.FenceOptions(
            purpose, directives.isSet(PMIX_COLLECT_DATA), directives.timeLimit()),
        result -> answer(tag, result.status()));
  }

  private void connect(int tag, PmixRequest.Connect connect) {
    session.fence(
        connect.participants(),
        new Session.FenceOptions("connect", false, connect.directives().timeLimit()),
        result -> {
          List<byte[]> described =
              connect.participants().stream()
                  .map(Proc::job)
                  .distinct()
                  .filter(job -> !job.equals(session.job().name()))
                  .flatMap(job -> session.job().otherJob(job).stream())
                  .map(job -> jobInfos.of(job, encoding))
                  .toList();
          answer(tag, result.status(), out -> Replies.connected(out, described));
        });
  }

  private void constructed(int tag, List<Proc> members, Session.FenceResult result) {
    answer(tag, result.status(), out -> Replies.grouped(out, release, members, result.number()));
  }

  private void spawned(int tag, Status status, Optional<Namespace> child) {

    Packer out = reply(status);
    child.ifPresentOrElse(
        job -> Replies.spawned(out, jobInfos.of(job, encoding)), () -> Replies.notSpawned(out));
    send(tag, out.toArray());
  }

  private Status log(Directives entries) {
    Status status = Status.NOT_SUPPORTED;
    for (Info entry : entries.entries()) {
      boolean toStdout = entry.key().equals(PMIX_LOG_STDOUT);
      if (toStdout || entry.key().equals(PMIX_LOG_STDERR) || entry.key().equals(PMIX_LOG_MSG)) {
        status =
            textOf(entry.value())
                .map(text -> session.log(toStdout ? StreamName.STDOUT : StreamName.STDERR, text))
                .orElse(Status.BAD_PARAMETER);
        if (!status.isSuccess()) {
          break;
        }
      }
    }
    return status;
  }

  /** {@code PMIX_LOG_MSG} has bytes, which may end in the NUL of a C string. */
  private static Optional<String> textOf(Value value) {
    if (value instanceof Value.Bytes) {
      String text = RawText.decode(value.asBytes());
      return Optional.of(text.endsWith("\0") ? text.substring(0, text.length() - 1) : text);
    }
    return value instanceof Value.Text ? Optional.of(value.asString()) : Optional.empty();
  }

  private void pull(int tag, IoForwarding.Pull pull) {
    session
        .pulls()
        .start(
            pull.id(),
            pull.sources(),
            pull.channels(),
            status -> answer(tag, status, out -> IoForwarding.pulling(out, pull.id())),
            (pieces, more) -> {
              for (Published piece : pieces) {
                int channel = HeadRequest.ReadPull.channelOf(piece);
                byte[] bytes = piece.value().asBytes();
                client.send(
                    IoForwarding.OUTPUT_TAG,
                    IoForwarding.output(encoding, piece.owner(), channel, pull.id(), bytes));
              }
              client.whenSent(more);
            });
  }

  private void get(int tag, PmixRequest.Get get) {
    if (OnDemandKeys.serves(get)) {
      new OnDemandKeys(session, get, (status, found) -> found(tag, status, found)).answer();
      return;
    }
    // libpmix marks the get of a group's value as immediate, but another host may have the value.
    boolean atOnce =
        get.directives().isSet(PMIX_IMMEDIATE) && PmixGroups.storedKey(get).equals(get.key());
    Optional<Duration> limit = atOnce ? AT_ONCE : get.directives().timeLimit();
    session.get(
        get.owner(),
        PmixGroups.storedKey(get),
        limit,
        found -> {
          Map<String, Value> asked = PmixGroups.answer(get, found.values());
          var values = new ProcData(found.owner(), withHost(found.owner(), asked));
          whenRoom(tag, found, () -> answer(tag, found.status(), values::write));
        });
  }

  /**
   * Adds the host of a rank that a large job's description leaves out. libpmix never asks for these
   * two keys, and Open MPI names a peer's host in its errors.
   */
  private Map<String, Value> withHost(Proc owner, Map<String, Value> values) {
    Namespace job = session.job().otherJob(owner.job()).orElse(null);
    if (job == null || JobInfoCache.hasAllRanks(job) || !job.has(owner.rank())) {
      return values;
    }
    Map<String, Value> more = new LinkedHashMap<>(job.reservedKeys().ofRank(owner.rank()));
    more.keySet().retainAll(List.of(PMIX_HOSTNAME, PMIX_NODEID));
    more.putAll(values);
    return more;
  }

  private void found(int tag, Status status, List<ProcData> found) {
    long weight = 0;
    for (ProcData each : found) {
      weight += Quota.growth(Map.of(), each.values());
    }
    UnaryOperator<Packer> values =
        out -> {
          found.forEach(each -> each.write(out));
          return out;
        };
    whenRoom(tag, weight, () -> answer(tag, status, values));
  }

  private void cleanUp(int tag, Directives directives) {
    List<Storage.Cleanup> cleanup = new ArrayList<>();
    for (String file : directives.words(PMIX_REGISTER_CLEANUP)) {
      cleanup.add(new Storage.Cleanup(file, false, false, false, List.of()));
    }
    for (String directory : directives.words(PMIX_REGISTER_CLEANUP_DIR)) {
      cleanup.add(
          new Storage.Cleanup(
              directory,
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

  private void push(Event event) {
    if (client.isFarBehind()) {
      session.notice("reads no events, so one for it was dropped");
    } else if (!memory.push(Quota.weight(event), () -> sendEvent(event))) {
      session.notice("misses an event: " + session.job().messageQuota().shortage());
    }
  }
}
