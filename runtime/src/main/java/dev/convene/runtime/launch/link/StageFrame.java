package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.StagePart;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The frame of a {@code StagePiece}. The files' bytes follow the encoded message as they are, so
 * that no host copies them to encode or decode it.
 *
 * <p>The body is the message with each {@link StagePart.Bytes} left empty, and then the bytes of
 * each. Every one of these comes after its length.
 */
final class StageFrame {
  private static final StagePart EMPTY = new StagePart.Bytes(new byte[0]);

  /** Gives the next bytes of a frame's body. */
  interface Body {
    byte[] read(int count) throws IOException;
  }

  private StageFrame() {}

  /** What is encoded of a piece. */
  static Message withoutBytes(Message.StagePiece piece) {
    List<StagePart> parts = new ArrayList<>();
    for (StagePart part : piece.parts()) {
      parts.add(part instanceof StagePart.Bytes ? EMPTY : part);
    }
    return new Message.StagePiece(piece.job(), parts, piece.last());
  }

  /** {@code encoded} is the encoding of {@link #withoutBytes}. */
  static byte[][] body(Message.StagePiece piece, byte[] encoded) {
    List<byte[]> body = new ArrayList<>();
    add(encoded, body);
    for (StagePart part : piece.parts()) {
      if (part instanceof StagePart.Bytes(byte[] bytes)) {
        add(bytes, body);
      }
    }
    return body.toArray(new byte[0][]);
  }

  static Message read(Body in, int length) throws IOException {
    byte[] encoded = next(in, length);
    int left = length - Integer.BYTES - encoded.length;
    if (!(RecordCodec.decode(Message.class, encoded) instanceof Message.StagePiece piece)) {
      throw new MalformedException("a frame of staged files holds another message");
    }
    List<StagePart> parts = new ArrayList<>(piece.parts());
    for (int i = 0; i < parts.size(); i++) {
      if (parts.get(i) instanceof StagePart.Bytes) {
        byte[] bytes = next(in, left);
        left -= Integer.BYTES + bytes.length;
        parts.set(i, new StagePart.Bytes(bytes));
      }
    }
    if (left != 0) {
      throw new MalformedException("bytes follow the end of a frame of staged files");
    }
    return new Message.StagePiece(piece.job(), parts, piece.last());
  }

  private static void add(byte[] bytes, List<byte[]> body) {
    body.add(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
    body.add(bytes);
  }

  private static byte[] next(Body in, int left) throws IOException {
    int length = left < Integer.BYTES ? -1 : ByteBuffer.wrap(in.read(Integer.BYTES)).getInt();
    if (length < 0 || length > left - Integer.BYTES) {
      throw new MalformedException("a frame of staged files is cut short");
    }
    return in.read(length);
  }
}
