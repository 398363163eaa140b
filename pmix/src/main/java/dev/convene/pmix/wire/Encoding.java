package dev.convene.pmix.wire;

import java.util.List;
import java.util.Optional;

/** How integers are written. The suffix of the URI variable that a client finds chooses it. */
public enum Encoding {
  /** Seven bits a byte, as libpmix 4 and later write. */
  VARIABLE,
  /** Big-endian at their natural width, as libpmix 3 writes. */
  FIXED;

  /** The suffixes of {@code PMIX_SERVER_URI} that are supported, the best first. */
  public static final List<String> VERSIONS = List.of("41", "4", "3", "21");

  /** The encoding that a handshake names, such as {@code v41}. */
  public static Optional<Encoding> named(String name) {
    return switch (name) {
      case "v41", "v4" -> Optional.of(VARIABLE);
      case "v3", "v21" -> Optional.of(FIXED);
      default -> Optional.empty();
    };
  }
}
