package dev.convene.runtime.launch.link;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.Arrays;

/**
 * One connection to a rendezvous, from either end.
 *
 * <pre>
 * Head    the greeting, and a nonce
 * caller  a nonce; then sealed: its version, and its {@link CheckIn}
 * Head    sealed: its version, and its answer. If the caller's record fails: four zero bytes
 * </pre>
 *
 * <p>The Head seals nothing for a caller that has not shown the secret, so that a stranger gets
 * nothing to test guesses against. All but the two records keeps its form for as long as the
 * greeting does. The greeting is part of the keys' salt, so no record here fits a link.
 */
final class CheckInSocket {
  /** The peer has the secret, and other records. */
  static final class OtherVersion extends IOException {
    final String version;

    OtherVersion(String version) {
      this.version = RawText.printable(version);
    }
  }

  private static final byte[] GREETING = "convene-rendezvous 1\n".getBytes(US_ASCII);
  private static final int MAX_FRAME = 64 << 10;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final EncryptedSocket encrypted;

  private CheckInSocket(Socket socket, byte[] secret, ByteWriter salt, boolean isHead)
      throws IOException {
    encrypted = new EncryptedSocket(socket, secret, salt.toArray(), isHead);
  }

  static CheckInSocket ofHead(Socket socket, byte[] secret) throws IOException {
    ByteWriter salt = new ByteWriter().bytes(GREETING).bytes(newNonce());
    socket.getOutputStream().write(salt.toArray());
    return new CheckInSocket(socket, secret, salt.bytes(peersNonce(socket)), true);
  }

  static CheckInSocket ofCaller(Socket socket, byte[] secret) throws IOException {
    if (!Arrays.equals(socket.getInputStream().readNBytes(GREETING.length), GREETING)) {
      throw new IOException("something else answers there");
    }
    byte[] nonce = newNonce();
    ByteWriter salt = new ByteWriter().bytes(GREETING).bytes(peersNonce(socket)).bytes(nonce);
    socket.getOutputStream().write(nonce);
    return new CheckInSocket(socket, secret, salt, false);
  }

  /** Tells a caller that its secret is another: no record has this length. */
  static void refuseSecret(Socket socket) throws IOException {
    socket.getOutputStream().write(new byte[Integer.BYTES]);
  }

  void send(String version, byte[] body) throws IOException {
    encrypted.write(Link.SETUP, RawText.encode(version));
    encrypted.write(Link.SETUP, body);
    encrypted.flush();
  }

  <T> T receive(String version, Class<T> type) throws IOException {
    String peers = RawText.decode(frame());
    byte[] body = frame();
    if (!peers.equals(version)) {
      throw new OtherVersion(peers);
    }
    return RecordCodec.decode(type, body);
  }

  private byte[] frame() throws IOException {
    int length = encrypted.readHeader().length();
    if (length > MAX_FRAME) {
      throw new IOException("a frame is over the limit of " + (MAX_FRAME >> 10) + " KiB");
    }
    return encrypted.read(length);
  }

  private static byte[] newNonce() {
    byte[] nonce = new byte[LinkListener.NONCE_SIZE];
    RANDOM.nextBytes(nonce);
    return nonce;
  }

  private static byte[] peersNonce(Socket socket) throws IOException {
    byte[] nonce = socket.getInputStream().readNBytes(LinkListener.NONCE_SIZE);
    if (nonce.length < LinkListener.NONCE_SIZE) {
      throw new EOFException("the connection was closed");
    }
    return nonce;
  }
}
