package dev.convene.pmix.wire;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;

/**
 * What precedes each message after the handshake.
 *
 * @param tag the client's number for a request, which the reply repeats
 * @param length the size of the body
 */
public record Header(int tag, int length) {
  public static final int SIZE = 16;
  public static final int MAX_LENGTH = 32 << 20;

  /** Lower tags are for what is pushed without a request: events, heartbeats and output. */
  public static final int FIRST_REQUEST_TAG = 100;

  public static Header read(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    in.i32(); // The sender's index, which the connection implies.
    int tag = in.i32();
    long length = in.unsigned(Integer.BYTES);
    if (length > MAX_LENGTH) {
      throw new MalformedException(tooLong(length));
    }
    return new Header(tag, (int) length);
  }

  public byte[] toArray(int senderIndex) {
    return new ByteWriter().i32(senderIndex).i32(tag).i32(length).i32(0).toArray();
  }

  public static String tooLong(long length) {
    return "a message of " + length + " bytes is over the limit of " + (MAX_LENGTH >> 20) + " MiB";
  }
}
