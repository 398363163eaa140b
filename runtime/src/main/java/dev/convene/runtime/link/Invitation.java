package dev.convene.runtime.link;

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
public record Invitation(
    byte[] secret, Optional<String> iface, List<Integer> ports, Duration startTimeout) {
  public String toLine() {
    return Base64.getEncoder().encodeToString(Codec.encode(Invitation.class, this)) + "\n";
  }

  public static Optional<Invitation> parse(String line) {
    try {
      return Optional.of(
          Codec.decode(Invitation.class, new ByteReader(Base64.getDecoder().decode(line.strip()))));
    } catch (IllegalArgumentException | MalformedException e) {
      return Optional.empty();
    }
  }
}
