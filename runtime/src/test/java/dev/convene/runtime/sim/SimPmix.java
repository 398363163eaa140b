package dev.convene.runtime.sim;

import static dev.convene.pmix.standard.Standard.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.Request;
import dev.convene.pmix.wire.Unpacker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A simulated rank's PMIx library, which speaks the real wire format. */
public final class SimPmix {
  private final SimSocket socket;
  private final Encoding encoding;
  private final Proc self;
  private final Map<Integer, Unpacker> replies = new HashMap<>();
  private int lastTag = Header.FIRST_REQUEST_TAG;

  public SimPmix(SimProcess process, String encodingName) {
    socket = process.connect();
    encoding = Encoding.named(encodingName).orElseThrow();
    self = self(process);
    socket.write(Handshake.of(self, encodingName).toArray(0, 0));
    assertThat(new ByteReader(socket.read(8)).i32()).isZero();
  }

  public SimPmix(SimProcess process) {
    this(process, "v41");
  }

  public static Proc self(SimProcess process) {
    return new Proc(
        process.environment().get("PMIX_NAMESPACE"),
        Integer.parseInt(process.environment().get("PMIX_RANK")));
  }

  public SimSocket socket() {
    return socket;
  }

  public Proc peer(int rank) {
    return new Proc(self.job(), rank);
  }

  /** Returns the tag by which to await the reply. */
  public int send(Request request) {
    return send(request.toArray(encoding));
  }

  public int send(byte[] body) {
    socket.write(
        new ByteWriter()
            .bytes(new Header(++lastTag, body.length).toArray(0))
            .bytes(body)
            .toArray());
    return lastTag;
  }

  public Unpacker await(int tag) {
    while (!replies.containsKey(tag)) {
      Header header = Header.read(socket.read(Header.SIZE));
      replies.put(header.tag(), new Unpacker(socket.read(header.length()), encoding));
    }
    return replies.remove(tag);
  }

  /** The new job's name, or else the status. */
  public String spawn(String program, int ranks, Info... keys) {
    Unpacker reply =
        await(
            send(
                new Request.Spawn(
                    Directives.NONE,
                    List.of(
                        new Program(
                            program,
                            List.of(program),
                            List.of("CHILD=1"),
                            "",
                            ranks,
                            new Directives(List.of(keys)))))));
    Status status = reply.status();
    return status.isSuccess() ? JobInfo.read(reply).job() : status.toString();
  }

  public Proc parent() {
    return (Proc) JobInfo.read(await(send(new Request.Describe()))).facts().get("pmix.parent");
  }

  public Status call(Request request) {
    return await(send(request)).status();
  }

  public void commit(String key, String value) {
    Map<String, Value> values = Map.of(key, Value.of(value));
    assertThat(call(new Request.Commit(values, values))).isEqualTo(Status.SUCCESS);
  }

  public Request.Fence fenceOf(int... ranks) {
    return new Request.Fence(IntStream.of(ranks).mapToObj(this::peer).toList(), Directives.NONE);
  }

  public void fence() {
    fence(false);
  }

  public void fence(boolean collect) {
    Directives directives = Directives.NONE.with(PMIX_COLLECT_DATA, Value.of(collect));
    assertThat(call(new Request.Fence(List.of(peer(Proc.ALL)), directives)))
        .isEqualTo(Status.SUCCESS);
  }

  /** The value as text, or else the status that a client would report. */
  public String get(Proc owner, String key, Directives directives) {
    Unpacker reply = await(send(new Request.Get(owner, key, directives)));
    Status status = reply.status();
    Value value = status.isSuccess() ? ProcData.readAll(reply).getFirst().values().get(key) : null;
    return value != null
        ? value.asString()
        : (status.isSuccess() ? Status.NOT_FOUND : status).toString();
  }

  public String get(int rank, String key) {
    return get(peer(rank), key, Directives.NONE);
  }

  /** Returns 0, to be the program's last statement. */
  public int finish() {
    assertThat(call(new Request.Finalize())).isEqualTo(Status.SUCCESS);
    socket.hangUp();
    return 0;
  }
}
