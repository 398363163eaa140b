package dev.convene.fuzz;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A message decoder with a sample message. An input's first byte selects one of a list of them. */
@SuppressWarnings("ArrayRecordComponent")
public record Decoder(byte[] sample, Consumer<byte[]> reader) {
  public static List<byte[]> seeds(List<Decoder> decoders) {
    return decoders.stream()
        .map(
            decoder ->
                new ByteWriter().u8(decoders.indexOf(decoder)).bytes(decoder.sample).toArray())
        .toList();
  }

  public static boolean read(List<Decoder> decoders, byte[] input) {
    if (input.length == 0) {
      return false;
    }
    try {
      Decoder decoder = decoders.get(Math.floorMod(input[0], decoders.size()));
      decoder.reader.accept(Arrays.copyOfRange(input, 1, input.length));
      return true;
    } catch (MalformedException refusal) {
      return false;
    }
  }
}
