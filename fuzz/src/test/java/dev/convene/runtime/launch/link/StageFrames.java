package dev.convene.runtime.launch.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.fuzz.FuzzTarget;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.StagePart;
import java.io.IOException;
import java.util.List;

/** A frame of staged files, once it is decrypted. Its reader must stop at the frame's end. */
public final class StageFrames implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    List<StagePart> parts =
        List.of(
            new StagePart.Folder("a", 0755),
            new StagePart.File("a/b", 0644, 3, 1),
            new StagePart.Bytes(new byte[] {1, 2}),
            new StagePart.Bytes(new byte[] {3}),
            new StagePart.End(7),
            new StagePart.SymbolicLink("c", "a/b"),
            new StagePart.Program(0, "a/b"));
    return List.of(frame(new Message.StagePiece(1, parts, true)));
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    ByteReader in = new ByteReader(input);
    StageFrame.Body body =
        count -> {
          assertThat(count).isBetween(0, in.remaining());
          return in.bytes(count);
        };
    try {
      // A Node passes on what it has read.
      return frame((Message.StagePiece) StageFrame.read(body, input.length)).length > 0;
    } catch (MalformedException refusal) {
      return false;
    }
  }

  private static byte[] frame(Message.StagePiece piece) {
    ByteWriter frame = new ByteWriter();
    for (byte[] bytes :
        StageFrame.body(piece, RecordCodec.encode(Message.class, StageFrame.withoutBytes(piece)))) {
      frame.bytes(bytes);
    }
    return frame.toArray();
  }
}
