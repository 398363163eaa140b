package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.PmiKvs;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * PMI-2, as Slurm's libpmi2 and MPICH speak it: six characters of length, then fields that end in
 * semicolons.
 */
final class Pmi2Protocol implements Protocol {
  private static final int LENGTH_SIZE = 6;

  private final ClientConnection client;
  private final Exchange exchange;
  private final @Nullable RankState identified;
  private @Nullable Session session;

  /** {@code identified} is the rank, if the client sent its PMI_ID before it changed to PMI-2. */
  Pmi2Protocol(ClientConnection client, Exchange exchange, @Nullable RankState identified) {
    this.client = client;
    this.exchange = exchange;
    this.identified = identified;
  }

  @Override
  public boolean step(ReceiveBuffer in) {
    byte[] body =
        in.size() < LENGTH_SIZE ? null : in.take(LENGTH_SIZE, length(in.peek(LENGTH_SIZE)));
    if (body == null) {
      return false;
    }
    List<PmiMessage> parts = PmiMessage.ofPmi2(RawText.decode(body));
    PmiMessage request = parts.getFirst();
    if (session != null) {
      session.resume();
      handle(session, request, parts.subList(1, parts.size()));
    } else if (request.text("cmd").equals("fullinit")) {
      join(request);
    } else {
      throw new MalformedException("a PMI-2 client made a request before it said who it is");
    }
    return true;
  }

  private static int length(byte[] field) {
    try {
      int length = Integer.parseUnsignedInt(RawText.decode(field).strip());
      if (length <= PmiMessage.MAX_LENGTH) {
        return length;
      }
      throw new MalformedException(
          "a PMI-2 message is longer than " + PmiMessage.MAX_LENGTH + " bytes");
    } catch (NumberFormatException e) {
      throw new MalformedException("a PMI-2 message does not start with its length");
    }
  }

  private void join(PmiMessage request) {
    // Slurm's client has its PMI_ID in srcid, and its rank in pmirank. MPICH's has no srcid.
    String idField = request.has("srcid") ? "srcid" : "pmirank";
    RankState rankState = identified != null ? identified : request.rankOf(idField, exchange);
    session = client.joinByPmi(rankState);
    MpichSegments.removeAtEnd(session);
    Optional<Message.Parent> parent = rankState.job().onHost().launch().parent();
    Placement placement = rankState.job().onHost().placement();
    succeed(
        request,
        "pmi-version=2;pmi-subversion=0;"
            + field("rank", rankState.rank())
            + field("size", placement.size())
            + field("appnum", placement.appOf(rankState.rank()))
            + (parent.isPresent() ? field("spawner-jobid", parent.get().proc().job()) : "")
            + "debugged=FALSE;pmiverbose=FALSE;");
  }

  private void handle(Session session, PmiMessage request, List<PmiMessage> programs) {
    Namespace job = session.job();
    switch (request.text("cmd")) {
      case "job-getid" -> succeed(request, field("jobid", job.onHost().name()));
      case "kvs-put" -> sendResult(request, PmiKeys.put(job.jobKvs(), session, request));
      case "kvs-fence" ->
          session.fence(
              List.of(),
              Session.FenceOptions.PLAIN,
              result -> sendResult(request, result.status()));
      case "name-publish" ->
          PmiNames.publish(
              session,
              request.text("name"),
              request.text("port"),
              status -> sendResult(request, status));
      case "name-unpublish" ->
          PmiNames.unpublish(session, request.text("name"), status -> sendResult(request, status));
      case "name-lookup" ->
          PmiNames.lookup(
              session,
              request.text("name"),
              port ->
                  port.ifPresentOrElse(
                      text ->
                          succeed(
                              request, "found=TRUE;" + field("value", text) + field("port", text)),
                      () -> sendResult(request, Status.NOT_FOUND)));
      case "kvs-get" -> get(session, request);
      case "info-getjobattr" -> getJobAttribute(session, request);
      case "info-putnodeattr" -> sendResult(request, PmiKeys.put(job.hostKvs(), session, request));
      case "info-getnodeattr" -> getNodeAttribute(session, request);
      case "finalize" -> {
        session.finish();
        succeed(request, "");
      }
      case "spawn" -> spawn(session, request, programs);
      case "abort" ->
          session.abort(
              request.has("exitcode") ? request.number("exitcode") : 1,
              request.text("msg", request.text("message", "")));
      default -> sendResult(request, Optional.of("not supported"));
    }
  }

  private void get(Session session, PmiMessage request) {
    String name = request.text("jobid", "");
    if (name.isEmpty() || name.equals(session.job().name())) {
      PmiKeys.get(session, request.text("key"), value -> found(request, value));
    } else {
      found(request, Optional.empty());
    }
  }

  private void getJobAttribute(Session session, PmiMessage request) {
    if (request.text("key").equals("universeSize")) {
      found(
          request,
          session.job().plan().pmiUniverse().stream().mapToObj(String::valueOf).findFirst());
    } else {
      get(session, request);
    }
  }

  private void spawn(Session session, PmiMessage request, List<PmiMessage> parts) {
    List<Program> programs = new ArrayList<>();
    for (PmiMessage part : parts) {
      List<String> arguments = new ArrayList<>();
      while (arguments.size() < part.number("argc")) {
        arguments.add(part.text("argv" + arguments.size()));
      }
      Map<String, String> info = part.pairs("infokey", "infoval");
      programs.add(PmiSpawn.program(part.text("subcmd"), arguments, part.number("maxprocs"), info));
    }
    PmiSpawn.ask(
        session,
        programs,
        request.pairs("ppkey", "ppval"),
        (status, child) ->
            child.ifPresentOrElse(
                job -> succeed(request, field("jobid", job.name())),
                () -> sendResult(request, status)));
  }

  private void getNodeAttribute(Session session, PmiMessage request) {
    PmiKvs kvs = session.job().hostKvs();
    if (request.text("wait", "FALSE").equals("TRUE")) {
      kvs.await(session, request.text("key"), value -> found(request, value));
    } else {
      found(request, kvs.get(request.text("key")));
    }
  }

  private void found(PmiMessage request, Optional<String> value) {
    succeed(
        request, value.isPresent() ? "found=TRUE;" + field("value", value.get()) : "found=FALSE;");
  }

  private void sendResult(PmiMessage request, Optional<String> error) {
    send(request, error.isPresent() ? "rc=-1;" + field("errmsg", error.get()) : "rc=0;");
  }

  private void sendResult(PmiMessage request, Status status) {
    sendResult(request, status.isSuccess() ? Optional.empty() : Optional.of(status.toString()));
  }

  private void succeed(PmiMessage request, String fields) {
    send(request, fields + "rc=0;");
  }

  private void send(PmiMessage request, String fields) {
    String thread = request.has("thrid") ? field("thrid", request.text("thrid")) : "";
    byte[] body = RawText.encode(field("cmd", request.text("cmd") + "-response") + thread + fields);
    String length = String.valueOf(body.length);
    client.send(
        new ByteWriter()
            .text(" ".repeat(LENGTH_SIZE - length.length()) + length)
            .bytes(body)
            .toArray());
  }

  private static String field(String key, Object value) {
    return key + "=" + value.toString().replace(";", ";;") + ";";
  }
}
