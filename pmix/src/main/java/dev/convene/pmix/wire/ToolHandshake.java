package dev.convene.pmix.wire;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The first message of a tool. As with a client's {@link Handshake}, its credential is only a
 * claim.
 *
 * @param name empty if the tool asks to be given one
 * @param launched whether the server has started it, as it does a debugger's daemons
 */
public record ToolHandshake(
    Optional<Proc> name, boolean launched, String version, Encoding encoding) {
  /** The size of a successful answer to a tool that has a name, after its first status. */
  public static final int ANSWER_SIZE = 264;

  private static final int NAME_SIZE = 256;
  private static final int NAMED_TOOL = 4;
  private static final Set<Integer> NAMELESS = Set.of(3, 6);
  private static final Set<Integer> NAMED = Set.of(NAMED_TOOL, 7, 9);
  private static final Set<Integer> LAUNCHED = Set.of(5, 8);

  /**
   * Reads a body. It is empty if the peer is no tool, or asks for settings that are not supported.
   */
  public static Optional<ToolHandshake> read(byte[] body) {
    ByteReader in = new ByteReader(body);
    String security = in.terminatedText();
    in.slice(in.unsigned(Integer.BYTES));
    int kind = in.u8();
    if (!NAMELESS.contains(kind) && !NAMED.contains(kind) && !LAUNCHED.contains(kind)) {
      return Optional.empty();
    }
    in.slice(2 * Integer.BYTES); // The user and the group again.
    Optional<Proc> name =
        NAMELESS.contains(kind)
            ? Optional.empty()
            : Optional.of(new Proc(in.terminatedText(), in.i32()));
    String version = in.terminatedText();
    // A tool names its own newest encoding. These two only add types, which tools do not send.
    String encoding = in.terminatedText().replaceFirst("^v[56]1$", "v41");
    // The data store that a tool asks for is ignored.
    Handshake asked =
        new Handshake(security, Proc.all(""), version, encoding, in.u8(), Handshake.SOCKET_STORE);
    return Encoding.named(encoding)
        .filter(known -> asked.refusal().isEmpty())
        .map(known -> new ToolHandshake(name, LAUNCHED.contains(kind), version, known));
  }

  /** The header and the body that a launcher sends to the tool that has started it. */
  public static byte[] ofLauncher(Proc self, int uid, int gid) {
    byte[] credential = Handshake.hostOrder(uid, gid);
    ByteWriter body = new ByteWriter().terminatedText(Handshake.NATIVE_SECURITY);
    body.i32(credential.length).bytes(credential).u8(NAMED_TOOL).i32(uid).i32(gid);
    body.terminatedText(self.job()).i32(self.rank()).terminatedText(Handshake.VERSION);
    body.terminatedText("v41").u8(Handshake.PLAIN_BUFFERS).terminatedText(Handshake.SOCKET_STORE);
    // libpmix crashes on a tool that sends no attributes.
    Info pid = new Info(PMIX_PROC_PID, new Value.Int(DataType.PID, ProcessHandle.current().pid()));
    body.bytes(new Packer(Encoding.VARIABLE).list(DataType.INFO, List.of(pid)).toArray());
    return new ByteWriter()
        .bytes(Handshake.hostOrder(-1, -1, body.size(), 0))
        .bytes(body.toArray())
        .toArray();
  }

  /** The server's answer. The tool is told its own name only if it has asked for one. */
  public byte[] answer(Proc tool, Proc server) {
    ByteWriter out = new ByteWriter().i32(Status.SUCCESS.code());
    for (Proc proc : name.isEmpty() ? List.of(tool, server) : List.of(server)) {
      out.bytes(Arrays.copyOf(RawText.encode(proc.job()), NAME_SIZE)).i32(proc.rank());
    }
    return out.i32(Status.SUCCESS.code()).toArray();
  }
}
