package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Reads AMD's two layers of lists. {@code ROCR_VISIBLE_DEVICES} picks from the driver's GPUs, and
 * the list of HIP or OpenCL picks by position from what that leaves. Each list ends at a word that
 * names no GPU.
 */
final class RocmLists {
  /** The lists of the upper layer. The first that is set counts. */
  static final List<String> UPPER =
      List.of("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL");

  private RocmLists() {}

  /** The names of the variables that count, the lower layer's first. */
  static List<String> inEffect(Map<String, String> variables) {
    List<String> names = new ArrayList<>();
    String lower = variables.get(Vendor.AMD.variable());
    if (lower != null) {
      names.add(Vendor.AMD.variable());
    }
    // Slurm and Flux may give every variable the same list, and mean it once.
    UPPER.stream()
        .filter(name -> variables.containsKey(name) && !variables.get(name).equals(lower))
        .findFirst()
        .ifPresent(names::add);
    return names;
  }

  static List<Gpu> select(List<Gpu> all, Map<String, String> variables) {
    List<Gpu> seen = all;
    boolean renumbered = false;
    for (String name : inEffect(variables)) {
      boolean lower = name.equals(Vendor.AMD.variable());
      seen = pick(seen, variables.getOrDefault(name, ""), lower, renumbered);
      renumbered = true;
    }
    return seen;
  }

  private static List<Gpu> pick(List<Gpu> from, String list, boolean lower, boolean byPosition) {
    List<Gpu> seen = new ArrayList<>();
    for (String word : from.isEmpty() ? List.<String>of() : VisibleGpus.words(list)) {
      String text = lower ? word.strip() : word;
      int number = Ranges.number(text);
      List<Gpu> named;
      if (number < 0) {
        named = byUuid(from, text, lower);
      } else if (byPosition) {
        named = number < from.size() ? List.of(from.get(number)) : List.of();
      } else {
        named = from.stream().filter(gpu -> gpu.index() == number).toList();
        if (named.isEmpty() && number < from.getLast().index()) {
          continue; // A scheduler's list may have gaps, which are GPUs of other jobs.
        }
      }
      // A repeated GPU ends the lower list. The upper layer skips it.
      if (named.isEmpty() || (lower && seen.contains(named.getFirst()))) {
        break;
      }
      if (!seen.contains(named.getFirst())) {
        seen.add(named.getFirst());
      }
    }
    return seen;
  }

  /** The start of several UUIDs names none in the lower list, and the first in the upper. */
  private static List<Gpu> byUuid(List<Gpu> from, String word, boolean lower) {
    String start = word.toUpperCase(Locale.ROOT);
    List<Gpu> found =
        from.stream().filter(gpu -> gpu.uuid().toUpperCase(Locale.ROOT).startsWith(start)).toList();
    return !isUuid(word) || (lower && found.size() > 1) ? List.of() : found;
  }

  static boolean isUuid(String word) {
    return word.length() > 4 && word.toUpperCase(Locale.ROOT).startsWith("GPU-");
  }
}
