package dev.convene.fuzz;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.BufferException;
import dev.convene.buffer.Format;
import dev.convene.buffer.Registry;
import dev.convene.buffer.Type;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** An item of a typed buffer. The first byte is its type's id, or 0 if the buffer describes it. */
final class Buffers implements FuzzTarget {
  @Override
  public List<byte[]> seeds() throws IOException {
    return Files.readAllLines(Path.of("../buffer/src/test/resources/dss-vectors.tsv")).stream()
        .skip(1)
        .map(line -> line.split("\t", -1))
        .map(
            row ->
                "%02x%s"
                    .formatted(row[0].equals("described") ? 0 : Integer.parseInt(row[2]), row[5]))
        .map(HexFormat.of()::parseHex)
        .toList();
  }

  @Override
  public boolean read(byte[] input) {
    int id = input.length == 0 ? -1 : input[0] & 0xff;
    if (id != 0 && Registry.BUILT_IN.find(id).isEmpty()) {
      return false;
    }
    Buffer buffer = new Buffer(id == 0 ? Format.DESCRIBED : Format.NON_DESCRIBED);
    buffer.load(Arrays.copyOfRange(input, 1, input.length));
    try {
      if (id == 0) {
        buffer.dump();
        use(buffer.peekType(), buffer);
      } else {
        use(Registry.BUILT_IN.find(id).orElseThrow(), buffer);
      }
      return true;
    } catch (BufferException refusal) {
      return false;
    }
  }

  private static <T> void use(Type<T> type, Buffer buffer) {
    for (T value : buffer.unpackAll(type)) {
      if (type.compare(value, type.copy(value)) != 0) {
        throw new AssertionError("a copy differs from " + type.print(value));
      }
    }
  }
}
