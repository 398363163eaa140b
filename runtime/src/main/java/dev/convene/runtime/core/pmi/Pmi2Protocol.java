package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.PmiKvs;
import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.job.Placement;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * PMI-2, as Slurm's libpmi2 speaks it: six characters of length, then fields that end in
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
    PmiMessage request = PmiMessage.ofPmi2(RawText.decode(body));
    if (session != null) {
      handle(session, request);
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
    RankState rankState = identified != null ? identified : request.rankOf("srcid", exchange);
    session = client.join(rankState);
    Placement placement = rankState.job().onHost().placement();
    succeed(
        request,
        "pmi-version=2;pmi-subversion=0;"
            + field("rank", rankState.rank())
            + field("size", placement.size())
            + field("appnum", placement.appOf(rankState.rank()))
            + "debugged=FALSE;pmiverbose=FALSE;");
  }

  private void handle(Session session, PmiMessage request) {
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
      case "kvs-get" -> found(request, get(job, request));
      case "info-getjobattr" -> found(request, jobAttribute(job, request.text("key")));
      case "info-putnodeattr" -> sendResult(request, PmiKeys.put(job.hostKvs(), session, request));
      case "info-getnodeattr" -> getNodeAttribute(session, request);
      case "finalize" -> {
        session.finish();
        succeed(request, "");
      }
      case "abort" -> session.abort(1, request.text("msg", ""));
      default -> sendResult(request, Optional.of("not supported"));
    }
  }

  private static Optional<String> get(Namespace job, PmiMessage request) {
    String name = request.text("jobid", "");
    return name.isEmpty() || name.equals(job.onHost().name())
        ? PmiKeys.get(job, request.text("key"))
        : Optional.empty();
  }

  private static Optional<String> jobAttribute(Namespace job, String key) {
    Placement placement = job.onHost().placement();
    return switch (key) {
      case "universeSize" ->
          job.onHost().plan().pmiUniverse().stream().mapToObj(String::valueOf).findFirst();
      case "PMI_process_mapping" -> PmiKeys.mapping(placement);
      default -> Optional.empty();
    };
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
