package dev.convene.runtime.launch.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Encrypted frames, with the test standing between the two ends. */
@Timeout(60)
class EncryptedSocketTest {
  private static final byte[] SECRET = "thirty-two bytes, known to both.".getBytes(UTF_8);
  private static final byte[] NONCES = "fresh for each link".getBytes(UTF_8);
  private static final byte[] TEXT = "the user's password".getBytes(UTF_8);

  @ParameterizedTest
  @ValueSource(
      ints = {
        0,
        1,
        EncryptedSocket.RECORD - 6,
        EncryptedSocket.RECORD - 5,
        EncryptedSocket.RECORD - 4,
        3 * EncryptedSocket.RECORD
      })
  void framesOfAnySizeArriveHoweverTheBytesAreCut(int size) throws IOException {
    byte[] body = new byte[size];
    new Random(size).nextBytes(body);
    byte[] sent = encrypt(body, TEXT, body);

    for (int piece : List.of(1, 1000, Integer.MAX_VALUE)) {
      EncryptedSocket child = new EncryptedSocket(new Tape(sent, piece), SECRET, NONCES, false);
      assertThat(List.of(read(child), read(child), read(child))).containsExactly(body, TEXT, body);
      assertThatThrownBy(child::readHeader).isInstanceOf(EOFException.class);
    }
  }

  @Test
  void textIsHiddenAndNeverEncryptedTheSameTwice() throws IOException {
    String sent = new String(encrypt(TEXT, TEXT), ISO_8859_1);

    assertThat(sent).doesNotContain("password");
    assertThat(sent.substring(sent.length() / 2)).doesNotContain(sent.substring(4, 12));
  }

  @Test
  void noChangedBitGetsThrough() throws IOException {
    byte[] sent = encrypt(TEXT);
    for (int bit = 0; bit < 8 * sent.length; bit++) {
      byte[] changed = sent.clone();
      changed[bit / 8] ^= (byte) (1 << bit % 8);

      assertThatThrownBy(child(changed)::readHeader).isInstanceOf(IOException.class);
    }
  }

  @Test
  void recordThatIsRepeatedOrSkippedIsRefused() throws IOException {
    byte[] both = encrypt(TEXT, TEXT);
    int half = both.length / 2;
    assertRefused(child(Arrays.copyOfRange(both, half, both.length)));

    System.arraycopy(both, 0, both, half, half);
    EncryptedSocket child = child(both);
    assertThat(read(child)).isEqualTo(TEXT);
    assertRefused(child);
  }

  @Test
  void recordOfAnotherPoolLinkOrDirectionIsRefused() throws IOException {
    byte[] sent = encrypt(TEXT);

    assertRefused(new EncryptedSocket(new Tape(sent, 100), TEXT, NONCES, false));
    assertRefused(new EncryptedSocket(new Tape(sent, 100), SECRET, TEXT, false));
    assertRefused(new EncryptedSocket(new Tape(sent, 100), SECRET, NONCES, true));
  }

  @Test
  void frameOverTheLimitIsRefusedByItsHeader() throws IOException {
    byte[][] parts = new byte[257][];
    Arrays.fill(parts, new byte[1 << 20]);
    Tape tape =
        new Tape(new byte[0], 1) {
          @Override
          public OutputStream getOutputStream() {
            return new FilterOutputStream(written) {
              @Override
              public void write(byte[] record, int at, int length) throws IOException {
                written.write(record, at, length);
                throw new EOFException("one record is enough");
              }
            };
          }
        };
    assertThatThrownBy(() -> new EncryptedSocket(tape, SECRET, NONCES, true).write(1, parts))
        .isInstanceOf(EOFException.class);
    assertThatThrownBy(child(tape.written.toByteArray())::readHeader)
        .hasMessage("a frame is over the limit of 256 MiB");
  }

  private static void assertRefused(EncryptedSocket encrypted) {
    assertThatThrownBy(encrypted::readHeader)
        .hasMessageContaining("not sealed with the pool's secret");
  }

  /** What a parent sends for these frames, with a flush after each. */
  private static byte[] encrypt(byte[]... bodies) throws IOException {
    Tape tape = new Tape(new byte[0], 1);
    EncryptedSocket parent = new EncryptedSocket(tape, SECRET, NONCES, true);
    for (byte[] body : bodies) {
      parent.write(1, body);
      parent.flush();
    }
    return tape.written.toByteArray();
  }

  private static EncryptedSocket child(byte[] sent) throws IOException {
    return new EncryptedSocket(new Tape(sent, Integer.MAX_VALUE), SECRET, NONCES, false);
  }

  private static byte[] read(EncryptedSocket encrypted) throws IOException {
    return encrypted.read(encrypted.readHeader().length());
  }

  /** A socket that plays bytes back, so many at a time, and records what is written. */
  private static class Tape extends Socket {
    final ByteArrayOutputStream written = new ByteArrayOutputStream();
    private final InputStream played;

    Tape(byte[] bytes, int piece) {
      played =
          new ByteArrayInputStream(bytes) {
            @Override
            public synchronized int read(byte[] to, int at, int length) {
              return super.read(to, at, Math.min(length, piece));
            }
          };
    }

    @Override
    public InputStream getInputStream() {
      return played;
    }

    @Override
    public OutputStream getOutputStream() {
      return written;
    }

    @Override
    public void setTcpNoDelay(boolean on) {}
  }
}
