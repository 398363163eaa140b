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

/**
 * A TCP socket that carries frames: a kind, a length and a body. The stream of frames is cut into
 * records, and each record is encrypted. One thread may read while another writes.
 */
final class EncryptedSocket implements Closeable {
  /** A rank's values travel in one frame, and a job may store this much on a host. */
  static final int MAX_FRAME = 256 << 20;

  /** The most bytes that are encrypted at once. A full pipe of a rank's output fits. */
  static final int RECORD = 80 << 10;

  private static final int HEADER_SIZE = 5;
  private static final int MAX_ENCRYPTED = Integer.BYTES + RECORD + LinkCipher.TAG_SIZE;

  /** A record has failed authentication. */
  static final class Forged extends IOException {
    Forged() {
      super("bytes came that were not sealed with the pool's secret");
    }
  }

  /** The kind of a frame, and how many bytes follow. */
  record Header(int kind, int length) {}

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final LinkCipher sending;
  private final LinkCipher receiving;
  private final ByteBuffer unsent = ByteBuffer.allocate(RECORD);
  private final ByteBuffer unread = ByteBuffer.allocate(RECORD).limit(0);
  private final ByteBuffer cipherOut = ByteBuffer.allocate(MAX_ENCRYPTED);
  private final ByteBuffer cipherIn = ByteBuffer.allocate(MAX_ENCRYPTED).limit(0);
  private IntPredicate keepWaiting = timeouts -> false;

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
   * From now on, a read wakes after each silent tick. It keeps waiting if {@code tolerated} accepts
   * the number of silent ticks in a row.
   */
  void tolerateSilence(Duration tick, IntPredicate tolerated) throws IOException {
    socket.setSoTimeout((int) tick.toMillis());
    keepWaiting = tolerated;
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
      cipherOut.clear().putInt(unsent.position() + LinkCipher.TAG_SIZE);
      crypt(sending, Cipher.ENCRYPT_MODE, unsent.flip(), cipherOut);
      out.write(cipherOut.array(), 0, cipherOut.position());
      unsent.clear();
    }
  }

  /** Reads the header of the next frame. The caller must then read the whole body. */
  Header readHeader() throws IOException {
    ByteBuffer header = ByteBuffer.wrap(read(HEADER_SIZE));
    int length = header.getInt(1);
    if (length < 0 || length > MAX_FRAME) {
      throw new IOException("a frame is over the limit of " + (MAX_FRAME >> 20) + " MiB");
    }
    return new Header(header.get(0), length);
  }

  /** Whether the peer's kernel still acknowledges what is sent, even if its process is stopped. */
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

  byte[] read(int length) throws IOException {
    byte[] bytes = new byte[length];
    for (int done = 0; done < length; ) {
      if (!unread.hasRemaining()) {
        decryptRecord();
      }
      int count = Math.min(length - done, unread.remaining());
      unread.get(bytes, done, count);
      done += count;
    }
    return bytes;
  }

  private void decryptRecord() throws IOException {
    fill(Integer.BYTES);
    int length = cipherIn.getInt();
    if (length < LinkCipher.TAG_SIZE || length > RECORD + LinkCipher.TAG_SIZE) {
      throw new Forged();
    }
    fill(length);
    int end = cipherIn.limit();
    crypt(
        receiving,
        Cipher.DECRYPT_MODE,
        cipherIn.limit(cipherIn.position() + length),
        unread.clear());
    cipherIn.limit(end);
    unread.flip();
  }

  /** Reads until this many encrypted bytes are in the buffer. */
  private void fill(int length) throws IOException {
    if (cipherIn.remaining() >= length) {
      return;
    }
    cipherIn.compact();
    for (int timeouts = 0; cipherIn.position() < length; ) {
      try {
        int count = in.read(cipherIn.array(), cipherIn.position(), cipherIn.remaining());
        if (count < 0) {
          throw new EOFException("the connection was closed");
        }
        cipherIn.position(cipherIn.position() + count);
        timeouts = 0;
      } catch (SocketTimeoutException e) {
        if (!keepWaiting.test(++timeouts)) {
          throw e;
        }
      }
    }
    cipherIn.flip();
  }

  private static void crypt(LinkCipher cipher, int mode, ByteBuffer from, ByteBuffer to)
      throws IOException {
    try {
      cipher.apply(mode, from, to);
    } catch (GeneralSecurityException e) {
      throw new Forged();
    }
  }
}
