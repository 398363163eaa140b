package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.exchange.Session;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * PMI-1.1 and 1.2, as MPICH and Intel MPI speak it: a line for each request, and a line for each
 * answer. Only the answer to a group's barrier can be overtaken, so it has a tag.
 */
final class Pmi1Protocol implements Protocol {
  private static final String BARRIER = "cmd=barrier_in ";

  /** MPICH's barrier in MPI_Init lists a rank of each host. */
  private static final int MAX_BARRIER_LENGTH = 1 << 20;

  private final ClientConnection client;
  private final Exchange exchange;
  private final boolean inherited;
  private @Nullable RankState rankState;
  private @Nullable Session session;

  private @Nullable Pmi1Spawn spawn;

  /** {@code owner} is the rank that has inherited the connection, if one has. */
  Pmi1Protocol(ClientConnection client, Exchange exchange, @Nullable RankState owner) {
    this.client = client;
    this.exchange = exchange;
    rankState = owner;
    inherited = owner != null;
  }

  @Override
  public boolean step(ReceiveBuffer in) {
    boolean longBarrier =
        session != null
            && in.size() > PmiMessage.MAX_LENGTH
            && RawText.decode(in.peek(BARRIER.length())).equals(BARRIER);
    String line = in.takeLine(longBarrier ? MAX_BARRIER_LENGTH : PmiMessage.MAX_LENGTH);
    if (line == null) {
      return false;
    } else if (session == null) {
      handshake(PmiMessage.ofLine(line));
    } else if (spawn != null || line.startsWith("mcmd=")) {
      session.resume();
      spawn(session, line);
    } else {
      session.resume();
      handle(session, PmiMessage.ofLine(line));
    }
    return true;
  }

  private void handshake(PmiMessage request) {
    String command = request.text("cmd");
    if (command.equals("initack")) {
      rankState = request.rankOf("pmiid", exchange);
      send(
          "initack\ncmd=set size="
              + rankState.job().onHost().placement().size()
              + "\ncmd=set rank="
              + rankState.rank()
              + "\ncmd=set debug=0");
    } else if (command.equals("init") && request.number("pmi_version") == 2) {
      switchToPmi2();
    } else if (command.equals("init") && rankState != null) {
      session = client.joinByPmi(rankState);
      MpichSegments.removeAtEnd(session);
      handle(session, request);
    } else {
      throw new MalformedException("a PMI client made a request before it said who it is");
    }
  }

  private void handle(Session session, PmiMessage request) {
    JobOnHost onHost = session.job().onHost();
    switch (request.text("cmd")) {
      case "init" -> init(session, request);
      case "get_maxes" ->
          send(
              "maxes kvsname_max=256 keylen_max="
                  + PmiKeys.MAX_KEY
                  + " vallen_max="
                  + PmiKeys.MAX_VALUE);
      case "get_appnum" -> send("appnum appnum=" + onHost.placement().appOf(session.rank()));
      case "get_my_kvsname" -> send("my_kvsname kvsname=" + onHost.name());
      case "get_universe_size" ->
          send("universe_size size=" + onHost.plan().pmiUniverse().orElse(-1));
      case "put" -> put(session, request);
      case "get" -> get(session, request);
      case "barrier_in" -> barrier(session, request);
      case "publish_name" ->
          PmiNames.publish(
              session,
              request.text("service"),
              request.text("port"),
              status -> sendResult("publish", status));
      case "unpublish_name" ->
          PmiNames.unpublish(
              session, request.text("service"), status -> sendResult("unpublish", status));
      case "lookup_name" ->
          PmiNames.lookup(
              session,
              request.text("service"),
              port ->
                  send(
                      port.filter(text -> text.matches("\\S+"))
                          .map(text -> "lookup_result port=" + text + " info=ok rc=0")
                          .orElse("lookup_result rc=1 msg=not_found")));
      case "finalize" -> {
        session.finish();
        send("finalize_ack");
      }
      case "abort" -> {
        session.abort(
            request.has("exitcode") ? request.number("exitcode") : 1, request.text("message", ""));
        // There is no answer, and some clients wait for one before they exit.
        client.hangUp();
      }
      default -> send(request.text("cmd") + "_result rc=-1 msg=not_supported");
    }
  }

  /** The programs that a script runs in turn share its {@code PMI_FD}, and each says this. */
  private void init(Session session, PmiMessage request) {
    if (request.number("pmi_version") == 2) {
      session.finish();
      switchToPmi2();
    } else {
      // Every client asks for 1.1. Flux's, which needs PMI_FD, refuses any other answer.
      send("response_to_init pmi_version=1 pmi_subversion=" + (inherited ? 1 : 2) + " rc=0");
    }
  }

  private void switchToPmi2() {
    client.switchTo(new Pmi2Protocol(client, exchange, rankState));
    send("response_to_init pmi_version=2 pmi_subversion=0 rc=0");
  }

  private void barrier(Session session, PmiMessage request) {
    Pmi1Group group = Pmi1Group.parse(request.text("group", "WORLD"), session);
    String answer = request.has("group") ? "barrier_out tag=" + group.tag() : "barrier_out";
    session.fence(
        group.members(),
        group.options(),
        result -> send(result.status().isSuccess() ? answer : answer + " rc=-1"));
  }

  private void put(Session session, PmiMessage request) {
    Optional<String> refusal =
        isOwnKvs(session, request)
            ? PmiKeys.put(session.job().jobKvs(), session, request)
            : Optional.of("no_such_kvs");
    send("put_result " + (refusal.isEmpty() ? "rc=0" : "rc=-1 msg=" + refusal.get()));
  }

  private void get(Session session, PmiMessage request) {
    String key = request.text("key");
    if (!isOwnKvs(session, request)) {
      sendValue(Optional.empty());
    } else if (key.equals(PmiKeys.MAPPING)) {
      sendValue(PmiKeys.mapping(session.job().placement(), PmiKeys.MAX_PMI1_MAPPING));
    } else {
      PmiKeys.get(session, key, this::sendValue);
    }
  }

  private void sendValue(Optional<String> value) {
    // PMI-2 can put a newline, which here would end the answer early.
    send(
        "get_result "
            + (value.isPresent() && value.get().indexOf('\n') < 0
                ? "rc=0 value=" + value.get()
                : "rc=-1 msg=not_found"));
  }

  private static boolean isOwnKvs(Session session, PmiMessage request) {
    return request.text("kvsname").equals(session.job().onHost().name());
  }

  private void spawn(Session session, String line) {
    Pmi1Spawn lines = spawn == null ? new Pmi1Spawn() : spawn;
    spawn = lines.add(line) ? null : lines;
    if (spawn == null) {
      lines.ask(
          session,
          status ->
              send(
                  status.isSuccess()
                      ? "spawn_result rc=0"
                      : "spawn_result rc=-1 msg=spawn_failed"));
    }
  }

  private void sendResult(String command, Status status) {
    send(
        command
            + "_result "
            + (status.isSuccess()
                ? "info=ok rc=0"
                : "rc=1 msg=" + status.toString().replace(' ', '_')));
  }

  private void send(String answer) {
    client.send(RawText.encode("cmd=" + answer + "\n"));
  }
}
