package dev.convene.fuzz;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A message decoder with a sample message. An input's first byte selects one of a list of them. */
@SuppressWarnings("ArrayRecordComponent")
public record Choice(byte[] sample, Consumer<byte[]> reader) {
  public static List<byte[]> seeds(List<Choice> choices) {
    return choices.stream()
        .map(choice -> new ByteWriter().u8(choices.indexOf(choice)).bytes(choice.sample).toArray())
        .toList();
  }

  public static boolean read(List<Choice> choices, byte[] input) {
    if (input.length == 0) {
      return false;
    }
    try {
      Choice choice = choices.get(Math.floorMod(input[0], choices.size()));
      choice.reader.accept(Arrays.copyOfRange(input, 1, input.length));
      return true;
    } catch (MalformedException refusal) {
      return false;
    }
  }
}
