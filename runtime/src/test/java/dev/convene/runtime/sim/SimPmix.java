package dev.convene.runtime.sim;

import static dev.convene.pmix.standard.Standard.*;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.IoForwarding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ProcData;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.pmix.wire.Unpacker;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The PMIx library of a simulated rank or tool, which speaks the real wire format. */
public final class SimPmix {
  private static final Proc TOOL = new Proc("tool", 0);

  private final SimSocket socket;
  private final Encoding encoding;
  private final Proc self;
  private final Map<Integer, Deque<Unpacker>> unread = new HashMap<>();
  private int lastTag = Header.FIRST_REQUEST_TAG;

  private SimPmix(SimSocket socket, Encoding encoding, Proc self) {
    this.socket = socket;
    this.encoding = encoding;
    this.self = self;
  }

  public SimPmix(SimProcess process, String encodingName) {
    this(process.connect(), Encoding.named(encodingName).orElseThrow(), self(process));
    socket.write(Handshake.of(self, encodingName).toArray(0, 0));
    assertThat(new ByteReader(socket.read(8)).i32()).isZero();
  }

  public SimPmix(SimProcess process) {
    this(process, "v41");
  }

  /** Sends a tool's handshake. */
  static SimPmix tool(SimSocket socket) {
    socket.write(ToolHandshake.ofLauncher(TOOL, 0, 0));
    assertThat(new ByteReader(socket.read(Integer.BYTES + ToolHandshake.ANSWER_SIZE)).i32())
        .isZero();
    return new SimPmix(socket, Encoding.VARIABLE, TOOL);
  }

  /** Answers the handshake of a launcher, as the tool that has started it. */
  public static SimPmix parent(SimSocket socket) {
    ToolHandshake hello =
        ToolHandshake.read(socket.read(Handshake.length(socket.read(Header.SIZE)))).orElseThrow();
    socket.write(hello.answer(hello.name().orElseThrow(), TOOL));
    return new SimPmix(socket, Encoding.VARIABLE, TOOL);
  }

  /** A tool's request for a copy of stdout. */
  public static byte[] pull(Proc source, long id) {
    return start(IoForwarding.PULL)
        .list(DataType.PROC, List.of(source))
        .list(DataType.INFO, List.of())
        .integer(DataType.IOF_CHANNEL, PMIX_FWD_STDOUT_CHANNEL)
        .integer(DataType.SIZE, id)
        .toArray();
  }

  public static byte[] stopPull(long id) {
    return start(IoForwarding.DEREGISTER)
        .list(DataType.INFO, List.of())
        .integer(DataType.SIZE, id)
        .toArray();
  }

  /** A tool's input for a rank. An empty text ends the input. */
  public static byte[] push(Proc target, String text) {
    return start(IoForwarding.PUSH)
        .list(DataType.PROC, List.of(target))
        .list(DataType.INFO, List.of())
        .item(DataType.BYTES, List.of(Value.of(text.getBytes(UTF_8))))
        .toArray();
  }

  private static Packer start(int command) {
    return new Packer(Encoding.VARIABLE).integer(DataType.COMMAND, command);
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
  public int send(PmixRequest request) {
    return send(request.toArray(encoding));
  }

  public int send(byte[] body) {
    send(++lastTag, body);
    return lastTag;
  }

  /** The next message under this tag. */
  public Unpacker await(int tag) {
    while (unread(tag).isEmpty()) {
      Header header = Header.read(socket.read(Header.SIZE));
      unread(header.tag()).add(new Unpacker(socket.read(header.length()), encoding));
    }
    return unread(tag).remove();
  }

  public void heartbeat() {
    send(1, new byte[0]);
  }

  /** Answers a launcher's first request, as its parent tool. */
  public void describeLaunch(Directives directives) {
    Header header = Header.read(socket.read(Header.SIZE));
    assertThat(PmixRequest.read(new Unpacker(socket.read(header.length()), encoding)))
        .isEqualTo(new PmixRequest.Describe());
    Value array = new Value.Array(DataType.INFO, List.copyOf(directives.entries()));
    Map<String, Value> keys = Map.of(PMIX_LAUNCH_DIRECTIVES, array);
    send(
        header.tag(),
        new JobInfo("launcher", keys, List.of(), List.of(), Map.of()).toArray(encoding));
  }

  private void send(int tag, byte[] body) {
    socket.write(
        new ByteWriter().bytes(new Header(tag, body.length).toArray(0)).bytes(body).toArray());
  }

  private Deque<Unpacker> unread(int tag) {
    return unread.computeIfAbsent(tag, key -> new ArrayDeque<>());
  }

  /** The new job's name, or else the status. */
  public String spawn(String program, int ranks, Info... keys) {
    Unpacker reply =
        await(
            send(
                new PmixRequest.Spawn(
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
    return (Proc)
        JobInfo.read(await(send(new PmixRequest.Describe()))).jobKeys().get("pmix.parent");
  }

  public Status call(PmixRequest request) {
    return await(send(request)).status();
  }

  public void commit(String key, String value) {
    Map<String, Value> values = Map.of(key, Value.of(value));
    assertThat(call(new PmixRequest.Commit(values, values))).isEqualTo(Status.SUCCESS);
  }

  public PmixRequest.Fence fenceOf(int... ranks) {
    return new PmixRequest.Fence(
        IntStream.of(ranks).mapToObj(this::peer).toList(), Directives.NONE);
  }

  public void fence() {
    fence(false);
  }

  public void fence(boolean collect) {
    Directives directives = Directives.NONE.with(PMIX_COLLECT_DATA, Value.of(collect));
    assertThat(call(new PmixRequest.Fence(List.of(peer(Proc.ALL)), directives)))
        .isEqualTo(Status.SUCCESS);
  }

  /** The value as text, or else the status that a client would report. */
  public String get(Proc owner, String key, Directives directives) {
    Unpacker reply = await(send(new PmixRequest.Get(owner, key, directives)));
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
    assertThat(call(new PmixRequest.Finalize())).isEqualTo(Status.SUCCESS);
    socket.hangUp();
    return 0;
  }
}
