package dev.convene.cli.launch;

import dev.convene.cli.options.Setting;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;

/**
 * A {@code --map-by} that depends on the hosts' GPUs: {@code auto}, {@code gpu} or {@code
 * ppr:N:gpu}.
 *
 * @param ranksPerGpu that N, or 0 for {@code auto}
 */
record HardwareMapping(Setting setting, int ranksPerGpu) {
  /**
   * Reads such a mapping, and replaces it in {@code words} by the mapping of ranks to hosts that
   * goes with it. Its qualifiers stay.
   */
  static Optional<HardwareMapping> take(Setting setting, List<String> words) throws JobException {
    String first = words.isEmpty() ? "" : words.getFirst();
    if (first.equalsIgnoreCase("auto")) {
      words.set(0, "node");
      return Optional.of(new HardwareMapping(setting, 0));
    } else if (first.equalsIgnoreCase("gpu")) {
      words.set(0, "slot");
      return Optional.of(new HardwareMapping(setting, 1));
    } else if (first.equalsIgnoreCase("ppr")
        && words.size() > 2
        && words.get(2).equalsIgnoreCase("gpu")) {
      int ranks = HardwareOptions.ranksPerGpu(setting, words.get(1));
      words.subList(1, 3).clear();
      words.set(0, "slot");
      return Optional.of(new HardwareMapping(setting, ranks));
    }
    return Optional.empty();
  }

  boolean isAuto() {
    return ranksPerGpu == 0;
  }
}
