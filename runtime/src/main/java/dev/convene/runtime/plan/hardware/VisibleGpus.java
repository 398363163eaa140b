package dev.convene.runtime.plan.hardware;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Limits a host's GPUs to those that a process with certain variables would see. */
public final class VisibleGpus {
  /** The variables that list GPUs. */
  public static final List<String> LISTS =
      List.of(
          "CUDA_VISIBLE_DEVICES",
          "ROCR_VISIBLE_DEVICES",
          "HIP_VISIBLE_DEVICES",
          "GPU_DEVICE_ORDINAL",
          "ZE_AFFINITY_MASK");

  /** The variables that change what the numbers in those lists mean. */
  public static final List<String> NUMBERINGS =
      List.of("CUDA_DEVICE_ORDER", "ZE_FLAT_DEVICE_HIERARCHY", "ZE_ENABLE_PCI_ID_DEVICE_ORDER");

  private static final int MAX_VALUE_SHOWN = 100;

  private VisibleGpus() {}

  /**
   * Keeps the GPUs that the variables leave, in the order in which their runtime would give them.
   * It adds none, and changes no index. The id of an Intel GPU becomes the one that is right under
   * these variables. A second call with the same variables changes nothing.
   */
  public static Hardware within(Hardware hardware, Map<String, String> variables) {
    if (hardware.gpus().isEmpty()) {
      return hardware;
    }
    Vendor vendor = hardware.gpus().getFirst().vendor();
    List<Gpu> all = hardware.allGpus();
    if (vendor == Vendor.INTEL) {
      all = LevelZeroMask.renamed(all, variables);
    }
    List<Gpu> seen =
        switch (vendor) {
          case NVIDIA -> CudaList.select(all, variables);
          case AMD -> RocmLists.select(all, variables);
          case INTEL -> LevelZeroMask.select(all, variables);
        };
    Map<Integer, Gpu> left = new HashMap<>();
    hardware.gpus().forEach(gpu -> left.put(gpu.index(), gpu));
    List<Gpu> visible = new ArrayList<>(seen);
    visible.removeIf(gpu -> !left.containsKey(gpu.index()));
    visible.forEach(gpu -> left.remove(gpu.index()));
    List<Gpu> hidden = new ArrayList<>(all);
    hidden.removeIf(gpu -> visible.stream().anyMatch(other -> other.index() == gpu.index()));
    String source = hardware.gpuSource();
    if (!left.isEmpty()) {
      source += ", limited by " + settings(vendor, variables);
      if (vendor == Vendor.NVIDIA && CudaList.dependsOnOrder(all, variables)) {
        source += " in the order of nvidia-smi";
      }
    }
    return hardware.withGpus(visible, hidden, source);
  }

  private static String settings(Vendor vendor, Map<String, String> variables) {
    StringJoiner text = new StringJoiner(" and ");
    for (String name :
        vendor == Vendor.AMD ? RocmLists.inEffect(variables) : List.of(vendor.variable())) {
      text.add(setting(name, variables));
    }
    return text.toString();
  }

  /** A variable with its value, for a message. */
  static String setting(String name, Map<String, String> variables) {
    String value = variables.getOrDefault(name, "");
    if (value.isEmpty()) {
      return "an empty " + name;
    }
    return value.length() > MAX_VALUE_SHOWN ? name : name + "=" + RawText.printable(value);
  }

  static List<String> words(String list) {
    return List.of(list.split(",", -1));
  }

  /** The number with which a word starts, as C's strtoul reads it; -1 if there is none. */
  static int leadingNumber(String word) {
    String text = word.strip();
    int start = text.startsWith("+") ? 1 : 0;
    int end = start;
    while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
      end++;
    }
    return Ranges.number(text.substring(start, end));
  }
}
