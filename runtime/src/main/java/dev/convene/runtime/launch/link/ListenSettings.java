package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.MalformedException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/**
 * What a new Node reads on its stdin: the only place where the secret travels, apart from what it
 * needs to listen.
 */
@SuppressWarnings("ArrayRecordComponent")
public record ListenSettings(
    byte[] secret, Optional<String> iface, List<Integer> ports, Duration startTimeout) {
  public String toLine() {
    return Base64.getEncoder().encodeToString(RecordCodec.encode(ListenSettings.class, this))
        + "\n";
  }

  public static Optional<ListenSettings> parse(String line) {
    try {
      return Optional.of(
          RecordCodec.decode(
              ListenSettings.class, new ByteReader(Base64.getDecoder().decode(line.strip()))));
    } catch (IllegalArgumentException | MalformedException e) {
      return Optional.empty();
    }
  }
}
