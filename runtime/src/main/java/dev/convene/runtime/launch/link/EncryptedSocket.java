package dev.convene.runtime.launch.link;

import dev.convene.runtime.os.TcpTable;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.function.IntPredicate;
import javax.crypto.Cipher;

/** A socket that carries sealed frames. One thread may read it while another writes. */
final class EncryptedSocket implements Closeable {
  /** Above the largest fence. */
  static final int MAX_FRAME = 256 << 20;

  /** The most that is sealed at once: a full pipe of output fits. */
  static final int RECORD = 80 << 10;

  private static final int HEADER_SIZE = 5;
  private static final int MAX_SEALED = Integer.BYTES + RECORD + LinkCipher.TAG_SIZE;
  private static final String FORGED = "bytes came that were not sealed with the pool's secret";

  /** The kind of a frame, and how many bytes follow. */
  record Header(int kind, int length) {}

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final LinkCipher sending;
  private final LinkCipher receiving;
  private final ByteBuffer unsent = ByteBuffer.allocate(RECORD);
  private final ByteBuffer unread = ByteBuffer.allocate(RECORD).limit(0);
  private final ByteBuffer sealedOut = ByteBuffer.allocate(MAX_SEALED);
  private final ByteBuffer sealedIn = ByteBuffer.allocate(MAX_SEALED).limit(0);
  private IntPredicate patience = timeouts -> false;

  EncryptedSocket(Socket socket, byte[] secret, byte[] nonces, boolean isParent)
      throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = socket.getInputStream();
    out = socket.getOutputStream();
    try {
      sending = new LinkCipher(secret, nonces, isParent ? "down" : "up");
      receiving = new LinkCipher(secret, nonces, isParent ? "up" : "down");
    } catch (GeneralSecurityException e) {
      throw new IOException("this Java has no AES-GCM or HKDF", e);
    }
  }

  /**
   * From now on, a read goes on after each silent tick for as long as {@code goesOn} accepts their
   * number in a row.
   */
  void bePatient(Duration tick, IntPredicate goesOn) throws IOException {
    socket.setSoTimeout((int) tick.toMillis());
    patience = goesOn;
  }

  /** Adds a frame whose body is these parts. Some of it may wait for {@link #flush}. */
  void write(int kind, byte[]... parts) throws IOException {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    put(ByteBuffer.allocate(HEADER_SIZE).put((byte) kind).putInt(length).array());
    for (byte[] part : parts) {
      put(part);
    }
  }

  void flush() throws IOException {
    if (unsent.position() > 0) {
      sealedOut.clear().putInt(unsent.position() + LinkCipher.TAG_SIZE);
      crypt(sending, Cipher.ENCRYPT_MODE, unsent.flip(), sealedOut);
      out.write(sealedOut.array(), 0, sealedOut.position());
      unsent.clear();
    }
  }

  /** Starts on the next frame, whose bytes must then be taken. */
  Header next() throws IOException {
    ByteBuffer header = ByteBuffer.wrap(take(HEADER_SIZE));
    int length = header.getInt(1);
    if (length < 0 || length > MAX_FRAME) {
      throw new IOException("a frame is over the limit of " + (MAX_FRAME >> 20) + " MiB");
    }
    return new Header(header.get(0), length);
  }

  /** Whether the peer's host still takes what is sent, whatever its process does. */
  boolean isAcknowledged() {
    return TcpTable.isAcknowledged(socket.getLocalPort(), socket.getPort());
  }

  @Override
  public void close() {
    close(socket);
  }

  static void close(Closeable socket) {
    try {
      socket.close();
    } catch (IOException expected) {
      // The descriptor is free all the same, and nothing that was unsent is still wanted.
    }
  }

  private void put(byte[] bytes) throws IOException {
    for (int done = 0; done < bytes.length; ) {
      int count = Math.min(bytes.length - done, unsent.remaining());
      unsent.put(bytes, done, count);
      done += count;
      if (!unsent.hasRemaining()) {
        flush();
      }
    }
  }

  byte[] take(int length) throws IOException {
    byte[] bytes = new byte[length];
    for (int done = 0; done < length; ) {
      if (!unread.hasRemaining()) {
        openRecord();
      }
      int count = Math.min(length - done, unread.remaining());
      unread.get(bytes, done, count);
      done += count;
    }
    return bytes;
  }

  private void openRecord() throws IOException {
    fill(Integer.BYTES);
    int length = sealedIn.getInt();
    if (length < LinkCipher.TAG_SIZE || length > RECORD + LinkCipher.TAG_SIZE) {
      throw new IOException(FORGED);
    }
    fill(length);
    int end = sealedIn.limit();
    crypt(
        receiving,
        Cipher.DECRYPT_MODE,
        sealedIn.limit(sealedIn.position() + length),
        unread.clear());
    sealedIn.limit(end);
    unread.flip();
  }

  /** Reads until so many sealed bytes are at hand. */
  private void fill(int length) throws IOException {
    if (sealedIn.remaining() >= length) {
      return;
    }
    sealedIn.compact();
    for (int timeouts = 0; sealedIn.position() < length; ) {
      try {
        int count = in.read(sealedIn.array(), sealedIn.position(), sealedIn.remaining());
        if (count < 0) {
          throw new EOFException("the connection was closed");
        }
        sealedIn.position(sealedIn.position() + count);
        timeouts = 0;
      } catch (SocketTimeoutException e) {
        if (!patience.test(++timeouts)) {
          throw e;
        }
      }
    }
    sealedIn.flip();
  }

  private static void crypt(LinkCipher cipher, int mode, ByteBuffer from, ByteBuffer to)
      throws IOException {
    try {
      cipher.apply(mode, from, to);
    } catch (GeneralSecurityException e) {
      throw new IOException(FORGED, e);
    }
  }
}
