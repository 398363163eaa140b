package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Numbers Intel's GPUs and reads {@code ZE_AFFINITY_MASK} as Level Zero does. Each tile of a card
 * is a GPU here. A mask does not change the order, and a word that names no GPU is skipped.
 */
public final class LevelZeroMask {
  private LevelZeroMask() {}

  /** Puts tiles in the default order, and numbers them. */
  public static List<Gpu> numbered(List<Gpu> tiles) {
    List<Gpu> gpus = new ArrayList<>();
    for (Gpu tile : tiles.stream().sorted(LevelZeroMask::compare).toList()) {
      gpus.add(Gpu.numbered(Vendor.INTEL, gpus.size(), tile.uuid(), tile.location(), tile.model()));
    }
    return gpus;
  }

  /** Hides a processor's GPU beside discrete cards, since a job's ranks should have like GPUs. */
  public static Hardware withoutIntegrated(Hardware found) {
    List<Gpu> discrete = found.gpus().stream().filter(gpu -> !gpu.isIntegrated()).toList();
    if (discrete.isEmpty() || discrete.size() == found.gpus().size()) {
      return found;
    }
    List<Gpu> hidden = new ArrayList<>(found.allGpus());
    hidden.removeAll(discrete);
    return found.withGpus(discrete, hidden, found.gpuSource() + ", without the integrated GPU");
  }

  /** Discrete cards come before the processor's GPU, and then the PCI address decides. */
  private static int compare(Gpu a, Gpu b) {
    return a.isIntegrated() != b.isIntegrated()
        ? Boolean.compare(a.isIntegrated(), b.isIntegrated())
        : Location.comparePci(a.location().pci(), b.location().pci());
  }

  /** Gives the GPUs the ids that a mask needs under these variables. */
  static List<Gpu> renamed(List<Gpu> all, Map<String, String> variables) {
    if (all.stream().anyMatch(gpu -> gpu.location().pci().isEmpty())) {
      return all; // They come from a mask, and keep its words.
    }
    List<Gpu> ordered = new ArrayList<>(all);
    if (VisibleGpus.leadingNumber(variables.getOrDefault("ZE_ENABLE_PCI_ID_DEVICE_ORDER", ""))
        > 0) {
      ordered.sort((a, b) -> Location.comparePci(a.location().pci(), b.location().pci()));
    }
    // FLAT is the default for the cards that have tiles, and a mask counts alike under COMBINED.
    boolean composite = "COMPOSITE".equals(variables.get("ZE_FLAT_DEVICE_HIERARCHY"));
    List<Gpu> renamed = new ArrayList<>();
    for (int first = 0, card = 0; first < ordered.size(); first = renamed.size(), card++) {
      String pci = ordered.get(first).location().pci();
      int end = first + 1;
      while (end < ordered.size() && ordered.get(end).location().pci().equals(pci)) {
        end++;
      }
      for (int at = first; at < end; at++) {
        String tile = end - first > 1 ? "." + (at - first) : "";
        renamed.add(ordered.get(at).withId(composite ? card + tile : String.valueOf(at)));
      }
    }
    return renamed;
  }

  static List<Gpu> select(List<Gpu> all, Map<String, String> variables) {
    String mask = variables.getOrDefault(Vendor.INTEL.variable(), "");
    if (mask.isEmpty() || mask.equals("default")) {
      return all;
    }
    Set<String> words = new HashSet<>();
    for (String word : VisibleGpus.words(mask)) {
      words.add(word.strip());
    }
    boolean composite = "COMPOSITE".equals(variables.get("ZE_FLAT_DEVICE_HIERARCHY"));
    List<Gpu> seen = new ArrayList<>();
    for (Gpu gpu : all) {
      String card = gpu.id().split("\\.", -1)[0];
      // A card without tiles is its own tile 0.
      if (words.contains(gpu.id())
          || words.contains(card)
          || (composite && words.contains(gpu.id() + ".0"))) {
        seen.add(gpu);
      }
    }
    return seen;
  }

  /** Whether a word has the form CARD or CARD.TILE. */
  static boolean isDevice(String word) {
    String[] parts = word.split("\\.", 2);
    return Ranges.number(parts[0]) >= 0 && Ranges.number(parts[parts.length - 1]) >= 0;
  }
}
