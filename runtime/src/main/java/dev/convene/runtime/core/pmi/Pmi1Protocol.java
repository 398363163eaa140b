package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.RankServices.TopologyForm;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.exchange.Session;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * PMI-1.1, as MPICH and Intel MPI speak it: a line for each request, and a line for each answer.
 */
final class Pmi1Protocol implements Protocol {
  private static final String TOPOLOGY_KEY = "PMI_hwloc_xmlfile";

  /**
   * MPICH asks for these in MPI_Init, in the releases whose ranks then wait for each other in
   * shared memory.
   */
  private static final List<String> MPICH_5_KEYS =
      List.of(TOPOLOGY_KEY, "PMI_mpi_memory_alloc_kinds");

  private final ClientConnection client;
  private final Exchange exchange;
  private @Nullable RankState rankState;
  private @Nullable Session session;

  private @Nullable Pmi1Spawn spawn;

  Pmi1Protocol(ClientConnection client, Exchange exchange) {
    this.client = client;
    this.exchange = exchange;
  }

  @Override
  public boolean step(ReceiveBuffer in) {
    String line = in.takeLine(PmiMessage.MAX_LENGTH);
    if (line == null) {
      return false;
    } else if (session == null) {
      handshake(PmiMessage.ofLine(line));
    } else if (spawn != null || line.startsWith("mcmd=")) {
      spawn(session, line);
    } else {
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
      client.switchTo(new Pmi2Protocol(client, exchange, rankState));
      send("response_to_init pmi_version=2 pmi_subversion=0 rc=0");
    } else if (command.equals("init") && rankState != null) {
      session = client.join(rankState);
      MpichSegments.removeAtEnd(session);
      handle(session, request);
    } else {
      throw new MalformedException("a PMI client made a request before it said who it is");
    }
  }

  private void handle(Session session, PmiMessage request) {
    JobOnHost onHost = session.job().onHost();
    switch (request.text("cmd")) {
      case "init" -> send("response_to_init pmi_version=1 pmi_subversion=1 rc=0");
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
      case "barrier_in" ->
          session.fence(
              List.of(),
              Session.FenceOptions.PLAIN,
              result -> send(result.status().isSuccess() ? "barrier_out" : "barrier_out rc=-1"));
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

  private void put(Session session, PmiMessage request) {
    Optional<String> refusal =
        isOwnKvs(session, request)
            ? PmiKeys.put(session.job().jobKvs(), session, request)
            : Optional.of("no_such_kvs");
    send("put_result " + (refusal.isEmpty() ? "rc=0" : "rc=-1 msg=" + refusal.get()));
  }

  private void get(Session session, PmiMessage request) {
    if (MPICH_5_KEYS.contains(request.text("key"))) {
      session.awaitLocalRanks();
    }
    if (!isOwnKvs(session, request)) {
      sendValue(Optional.empty());
    } else if (request.text("key").equals(TOPOLOGY_KEY)) {
      // MPICH's client ends a value at a blank.
      session.topology(
          TopologyForm.FILE, file -> sendValue(file.filter(path -> !path.contains(" "))));
    } else {
      sendValue(PmiKeys.get(session.job(), request.text("key")));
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
