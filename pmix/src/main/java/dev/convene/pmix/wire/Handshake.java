package dev.convene.pmix.wire;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The first message of a launched client. Its credential is only a claim, so it is not kept: a
 * server must ask the kernel who the peer is.
 *
 * @param security the name of the client's security module
 * @param version its library's version, such as {@code 4.2.2rc2}
 * @param encoding the name of its {@link Encoding}
 * @param bufferType whether its messages describe their own types
 * @param store how it wants to be given data; {@code hash} is over the socket
 */
public record Handshake(
    String security, Proc proc, String version, String encoding, int bufferType, String store) {
  /** The release of OpenPMIx whose messages Convene uses. Peers choose their layouts by it. */
  public static final String VERSION = "4.2.2";

  public static final String NATIVE_SECURITY = "native";
  public static final String SOCKET_STORE = "hash";
  public static final int PLAIN_BUFFERS = 1;

  private static final int MAX_LENGTH = 128 << 10;
  private static final int LAUNCHED_CLIENT = 0;

  /** The handshake of a client with the default settings. */
  public static Handshake of(Proc proc, String encoding) {
    return new Handshake(NATIVE_SECURITY, proc, VERSION, encoding, PLAIN_BUFFERS, SOCKET_STORE);
  }

  /** The size of the body, from the handshake's header, which alone is in host byte order. */
  public static int length(byte[] header) {
    int length = ByteBuffer.wrap(header).order(ByteOrder.nativeOrder()).getInt(8);
    if (length < 0 || length > MAX_LENGTH) {
      throw new MalformedException(
          "a handshake of "
              + Integer.toUnsignedString(length)
              + " bytes is over the limit of "
              + MAX_LENGTH);
    }
    return length;
  }

  /** Reads a body. It is empty if the peer is a tool or a launcher, not a launched process. */
  public static Optional<Handshake> read(byte[] body) {
    ByteReader in = new ByteReader(body);
    String security = in.terminatedText();
    in.slice(in.unsigned(Integer.BYTES));
    if (in.u8() != LAUNCHED_CLIENT) {
      return Optional.empty();
    }
    Proc proc = new Proc(in.terminatedText(), in.i32());
    return Optional.of(
        new Handshake(
            security,
            proc,
            in.terminatedText(),
            in.terminatedText(),
            in.u8(),
            in.terminatedText()));
  }

  /** Why a server cannot serve this client, if it cannot, with the setting that causes it. */
  public Optional<String> refusal() {
    if (!security.equals(NATIVE_SECURITY) && !security.equals("none")) {
      return unsupported("security module", security, "PMIX_MCA_psec");
    } else if (Encoding.named(encoding).isEmpty()) {
      return unsupported("encoding", encoding, "PMIX_MCA_bfrops");
    } else if (bufferType != PLAIN_BUFFERS) {
      return unsupported("buffer type", String.valueOf(bufferType), "PMIX_BFROP_BUFFER_TYPE");
    } else if (!store.equals(SOCKET_STORE)) {
      return unsupported("data store", store, "PMIX_MCA_gds");
    }
    return Optional.empty();
  }

  private static Optional<String> unsupported(String what, String name, String setting) {
    return Optional.of(
        "its PMIx library asks for the %s '%s', which is not supported; check %s"
            .formatted(what, RawText.printable(name), setting));
  }

  /** Whether a library's version, such as {@code 4.2.2rc2}, is this one or a later. */
  public static boolean isAtLeast(String version, int... wanted) {
    int[] own =
        Stream.of(version.split("\\D+", -1))
            .filter(part -> !part.isEmpty() && part.length() < 9)
            .mapToInt(Integer::parseInt)
            .toArray();
    return Arrays.compare(Arrays.copyOf(own, wanted.length), wanted) >= 0;
  }

  /** The header and the body. */
  public byte[] toArray(int uid, int gid) {
    byte[] credential = hostOrder(uid, gid);
    ByteWriter body =
        new ByteWriter().terminatedText(security).i32(credential.length).bytes(credential);
    body.u8(LAUNCHED_CLIENT).terminatedText(proc.job()).i32(proc.rank());
    body.terminatedText(version).terminatedText(encoding).u8(bufferType).terminatedText(store);
    return new ByteWriter()
        .bytes(hostOrder(-1, -1, body.size(), 0))
        .bytes(body.toArray())
        .toArray();
  }

  /**
   * The server's answer: a status and, after success, the index that the client puts in its
   * headers.
   */
  public static byte[] answer(Status status, int index) {
    ByteWriter out = new ByteWriter().i32(status.code());
    return (status.isSuccess() ? out.i32(index) : out).toArray();
  }

  static byte[] hostOrder(int... values) {
    ByteBuffer out =
        ByteBuffer.allocate(values.length * Integer.BYTES).order(ByteOrder.nativeOrder());
    out.asIntBuffer().put(values);
    return out.array();
  }
}
