package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Reads {@code CUDA_VISIBLE_DEVICES} as CUDA does. A word is an index, the start of a UUID or the
 * name of a MIG instance. The list ends at a word that names no GPU, and a GPU that is named twice
 * makes the whole list invalid.
 *
 * <p>Indices are read in the order of PCI addresses, as nvidia-smi and the schedulers count. CUDA's
 * default order differs only among unlike GPUs, by a guess at their speeds that no file shows.
 */
final class CudaList {
  private CudaList() {}

  static List<Gpu> select(List<Gpu> all, Map<String, String> variables) {
    String list = variables.get(Vendor.NVIDIA.variable());
    if (list == null) {
      return all;
    }
    List<Gpu> seen = new ArrayList<>();
    for (String word : VisibleGpus.words(list)) {
      List<Gpu> named = named(all, word);
      int number = VisibleGpus.leadingNumber(word);
      // A scheduler's list may have gaps, which are GPUs of other jobs.
      if (named.isEmpty() && (number < 0 || number > all.getLast().index())) {
        break;
      }
      if (named.stream().anyMatch(seen::contains)) {
        return List.of();
      }
      seen.addAll(named);
    }
    return seen;
  }

  /** The GPU or MIG instance that a word names. A GPU in MIG mode stands for its instances. */
  static List<Gpu> named(List<Gpu> all, String word) {
    int number = VisibleGpus.leadingNumber(word);
    if (number >= 0) {
      if (all.stream().anyMatch(gpu -> gpu.isMigInstance() && !gpu.location().pci().isEmpty())) {
        List<List<Gpu>> boards = boards(all);
        return number < boards.size() ? boards.get(number) : List.of();
      }
      return all.stream().filter(gpu -> gpu.index() == number).toList();
    }
    String text = word.strip();
    List<Gpu> exact = all.stream().filter(gpu -> gpu.id().equals(text)).toList();
    if (!exact.isEmpty() || !isUuid(text)) {
      return exact;
    }
    if (text.startsWith("MIG-")) {
      List<Gpu> instances = all.stream().filter(gpu -> isInstance(gpu, text)).toList();
      return instances.size() == 1 ? instances : List.of();
    }
    List<Gpu> found =
        all.stream()
            .filter(gpu -> startsWith(gpu.uuid(), text) || startsWith(gpu.id(), "MIG-" + text))
            .toList();
    return boards(found).size() == 1 ? found : List.of();
  }

  static boolean isUuid(String word) {
    return word.length() > 4 && (word.startsWith("GPU-") || word.startsWith("MIG-"));
  }

  /** Whether CUDA, left to itself, might take the list's indices for other GPUs. */
  static boolean dependsOnOrder(List<Gpu> all, Map<String, String> variables) {
    String first =
        VisibleGpus.words(variables.getOrDefault(Vendor.NVIDIA.variable(), "")).getFirst();
    return Ranges.number(first) >= 0
        && !"PCI_BUS_ID".equals(variables.get("CUDA_DEVICE_ORDER"))
        && all.stream().anyMatch(gpu -> !gpu.model().equals(all.getFirst().model()));
  }

  /** The UUID in {@code MIG-UUID} or {@code MIG-GPU-UUID/GI/CI} may be cut short too. */
  private static boolean isInstance(Gpu gpu, String name) {
    int slash = name.indexOf('/');
    return slash < 0
        ? startsWith(gpu.uuid(), name)
        : gpu.id().endsWith(name.substring(slash))
            && startsWith(gpu.id(), name.substring(0, slash));
  }

  private static boolean startsWith(String uuid, String start) {
    return uuid.toLowerCase(Locale.ROOT).startsWith(start.toLowerCase(Locale.ROOT));
  }

  /** Groups MIG instances by their GPU. */
  private static List<List<Gpu>> boards(List<Gpu> gpus) {
    Map<String, List<Gpu>> boards = new LinkedHashMap<>();
    for (Gpu gpu : gpus) {
      String pci = gpu.location().pci();
      boards.computeIfAbsent(pci.isEmpty() ? gpu.id() : pci, key -> new ArrayList<>()).add(gpu);
    }
    return List.copyOf(boards.values());
  }
}
