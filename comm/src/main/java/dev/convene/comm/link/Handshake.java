package dev.convene.comm.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Proc;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * The start of a connection. Both ends prove that they know the callee's secret, without sending
 * it. Only the job's PMIx server hands out that secret.
 *
 * <pre>
 * callee: version, nonce
 * caller: nonce, name, location of shared memory, proof
 * callee: reply, proof
 * </pre>
 *
 * <p>A proof is the SHA-256 of all messages so far, followed by the secret. Later frames are not
 * authenticated or encrypted.
 */
final class Handshake {
  static final int SECRET = 32;

  /** The version of the frames and of the collectives' signatures, and their byte order. */
  private static final int VERSION =
      ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN) ? 0x43564c02 : 0x43564202;

  private static final int NONCE = 16;
  private static final int PROOF = 32;
  private static final int MAX_MESSAGE = 1024;

  /** In a job with a debugger, a peer may stand at a breakpoint for any time. */
  static final boolean DEBUGGED = System.getenv("CONVENE_DEBUGGED") != null;

  private static final int TIMEOUT_MILLIS = DEBUGGED ? 0 : 60_000;

  /** The kind of link that the callee has chosen. The constants' names are sent. */
  enum Reply {
    SOCKET,
    RINGS,
    /** Both ranks connected at once, and the callee's own connection has made the link. */
    CROSSED
  }

  /** What the caller says about itself. */
  record Hello(Proc caller, SharedMemoryFile.Location sharedMemory) {}

  private final SocketChannel channel;
  private final DataInputStream in;
  private final byte[] secret;
  private final ByteWriter transcript = new ByteWriter();

  Handshake(SocketChannel channel, byte[] secret) throws IOException {
    this.channel = channel;
    this.secret = secret;
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    channel.socket().setSoTimeout(TIMEOUT_MILLIS);
    in = new DataInputStream(channel.socket().getInputStream());
  }

  /** SecureRandom would read the same file, after tens of milliseconds of set-up. */
  static byte[] random(int length) {
    try (InputStream source = new FileInputStream("/dev/urandom")) {
      return source.readNBytes(length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs the caller's side of the handshake. */
  Reply initiate(Hello hello) throws IOException {
    ByteReader greeting = read();
    if (greeting.remaining() != Integer.BYTES + NONCE || greeting.i32() != VERSION) {
      throw new IOException("it is not a rank of this version of Convene and this byte order");
    }
    SharedMemoryFile.Location location = hello.sharedMemory();
    ByteWriter out = new ByteWriter().bytes(random(NONCE));
    out.terminatedText(hello.caller().job()).i32(hello.caller().rank());
    write(
        out.terminatedText(location.path()).terminatedText(location.name()).i32(location.bulk()),
        true);
    ByteReader reply = read();
    checkProof();
    return Reply.valueOf(reply.terminatedText());
  }

  /** Runs the callee's side of the handshake, up to its {@link #reply}. */
  Hello readHello() throws IOException {
    write(new ByteWriter().i32(VERSION).bytes(random(NONCE)), false);
    ByteReader hello = read();
    checkProof();
    try {
      hello.bytes(NONCE);
      return new Hello(
          new Proc(hello.terminatedText(), hello.i32()),
          new SharedMemoryFile.Location(
              hello.terminatedText(), hello.terminatedText(), hello.i32()));
    } catch (MalformedException e) {
      throw new IOException(e);
    }
  }

  void reply(Reply reply) throws IOException {
    write(new ByteWriter().terminatedText(reply.name()), true);
  }

  private void write(ByteWriter message, boolean withProof) throws IOException {
    ByteWriter out = new ByteWriter().i32(message.size()).bytes(message.toArray());
    transcript.bytes(out.toArray());
    if (withProof) {
      out.bytes(proof());
    }
    for (ByteBuffer bytes = out.view(); bytes.hasRemaining(); ) {
      channel.write(bytes);
    }
  }

  private ByteReader read() throws IOException {
    int length = in.readInt();
    if (length < 0 || length > MAX_MESSAGE) {
      throw new IOException("it does not speak Convene's protocol");
    }
    byte[] message = new byte[length];
    in.readFully(message);
    transcript.i32(length).bytes(message);
    return new ByteReader(message);
  }

  private void checkProof() throws IOException {
    if (!MessageDigest.isEqual(in.readNBytes(PROOF), proof())) {
      throw new IOException("it does not know the job's secret");
    }
  }

  private byte[] proof() {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      digest.update(transcript.view());
      return digest.digest(secret);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }
}
