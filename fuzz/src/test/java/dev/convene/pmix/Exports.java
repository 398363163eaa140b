package dev.convene.pmix;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.fuzz.FuzzTarget;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/** An exported key space. Its checksum is added here, or no damage would get past it. */
public final class Exports implements FuzzTarget {
  @Override
  public List<byte[]> seeds() {
    KeySpace space = new KeySpace("space");
    space.put("list", new Value.Array(DataType.INFO, List.of(new Info("a", Value.of(1.5)))));
    space.add(new KeySpace.Entry(3, "who", new Proc("job", 1)));
    byte[] whole = KeySpaceFormat.write(space);
    return List.of(Arrays.copyOf(whole, whole.length - Integer.BYTES));
  }

  @Override
  public boolean read(byte[] input) {
    CRC32C sum = new CRC32C();
    sum.update(input);
    KeySpace space;
    try {
      space =
          KeySpaceFormat.read(new ByteWriter().bytes(input).i32((int) sum.getValue()).toArray());
    } catch (IllegalArgumentException refusal) {
      return false;
    }
    // What was imported can be exported again.
    return KeySpaceFormat.read(KeySpaceFormat.write(space)).keys().equals(space.keys());
  }
}
