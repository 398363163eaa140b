package dev.convene.runtime.job;

import java.util.Optional;

/**
 * Where ranks go.
 *
 * @param level the parts of each host that take its ranks in turn; if empty, those of the binding
 * @param width how many neighbouring parts count as one
 * @param perPart how many ranks each such part takes; 0 leaves that to the slots
 * @param cpusPerRank how many cores, or hardware threads, each rank gets; 0 if nobody said
 */
public record Mapping(
    Spread spread, Optional<Level> level, int width, int perPart, int cpusPerRank) {

  /** How ranks are mapped to hosts. */
  public enum Spread {
    /** A host's slots are filled before the next host gets any. */
    FILL,
    /** Each host gets one in turn. */
    ROTATE,
    /** Each part of each host gets one in turn. */
    SPAN,
    /** Each entry of the host list gets as many as its slots, round after round, as in Hydra. */
    CYCLE
  }
}
