package dev.convene.runtime.link;

import java.io.BufferedInputStream;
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
final class Wire implements Closeable {
  /** Above the largest fence. */
  static final int MAX_FRAME = 256 << 20;

  private static final int RECORD = 32 << 10;
  private static final int LENGTH_SIZE = 2;

  /** A kind of frame, and its bytes. */
  @SuppressWarnings("ArrayRecordComponent")
  record Frame(int kind, byte[] body) {}

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final Seal sending;
  private final Seal receiving;
  private final ByteBuffer unsent = ByteBuffer.allocate(RECORD);
  private final ByteBuffer unread = ByteBuffer.allocate(RECORD).limit(0);
  private final byte[] sealedOut = new byte[LENGTH_SIZE + RECORD + Seal.TAG_SIZE];
  private final byte[] sealedIn = new byte[RECORD + Seal.TAG_SIZE];
  private IntPredicate patience = timeouts -> false;

  Wire(Socket socket, byte[] secret, byte[] nonces, boolean isParent) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = new BufferedInputStream(socket.getInputStream(), 4 * RECORD);
    out = socket.getOutputStream();
    try {
      sending = new Seal(secret, nonces, isParent ? "down" : "up");
      receiving = new Seal(secret, nonces, isParent ? "up" : "down");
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
    put(ByteBuffer.allocate(5).put((byte) kind).putInt(length).array());
    for (byte[] part : parts) {
      put(part);
    }
  }

  void flush() throws IOException {
    if (unsent.position() > 0) {
      int length =
          crypt(
              sending,
              Cipher.ENCRYPT_MODE,
              unsent.array(),
              unsent.position(),
              sealedOut,
              LENGTH_SIZE);
      ByteBuffer.wrap(sealedOut).putShort((short) length);
      out.write(sealedOut, 0, LENGTH_SIZE + length);
      unsent.clear();
    }
  }

  Frame read() throws IOException {
    ByteBuffer header = ByteBuffer.wrap(take(5));
    int length = header.getInt(1);
    if (length < 0 || length > MAX_FRAME) {
      throw new IOException("a frame is over the limit of " + (MAX_FRAME >> 20) + " MiB");
    }
    return new Frame(header.get(0), take(length));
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

  private byte[] take(int length) throws IOException {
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
    fill(LENGTH_SIZE);
    int length = Short.toUnsignedInt(ByteBuffer.wrap(sealedIn).getShort());
    if (length < Seal.TAG_SIZE || length > sealedIn.length) {
      throw new IOException("bytes came that were not sealed with the pool's secret");
    }
    fill(length);
    unread
        .clear()
        .limit(crypt(receiving, Cipher.DECRYPT_MODE, sealedIn, length, unread.array(), 0));
  }

  private void fill(int length) throws IOException {
    for (int done = 0, timeouts = 0; done < length; ) {
      try {
        int count = in.read(sealedIn, done, length - done);
        if (count < 0) {
          throw new EOFException("the connection was closed");
        }
        done += count;
        timeouts = 0;
      } catch (SocketTimeoutException e) {
        if (!patience.test(++timeouts)) {
          throw e;
        }
      }
    }
  }

  private static int crypt(Seal seal, int mode, byte[] from, int length, byte[] to, int at)
      throws IOException {
    try {
      return seal.apply(mode, from, length, to, at);
    } catch (GeneralSecurityException e) {
      throw new IOException("bytes came that were not sealed with the pool's secret", e);
    }
  }
}
