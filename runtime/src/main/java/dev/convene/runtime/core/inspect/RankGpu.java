package dev.convene.runtime.core.inspect;

import dev.convene.runtime.plan.hardware.Gpu;
import java.util.OptionalInt;

/** A GPU of a rank, with the load that all processes put on it. */
public record RankGpu(Gpu gpu, Load load) {
  /** Each figure is absent unless it was asked for and the vendor's software gave it. */
  public record Load(OptionalInt percent, OptionalInt usedMebibytes, OptionalInt totalMebibytes) {
    public static final Load UNKNOWN =
        new Load(OptionalInt.empty(), OptionalInt.empty(), OptionalInt.empty());
  }
}
