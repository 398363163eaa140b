package dev.convene.runtime.os.probe;

import dev.convene.runtime.core.inspect.RankGpu.Load;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.text.Ranges;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Finds how busy GPUs are, and how much of their memory is used. NVIDIA and Intel tell that through
 * their tools. AMD's driver has it in sysfs.
 */
final class GpuLoads {
  private static final int MEBIBYTE = 1 << 20;

  private static final List<String> NVIDIA_QUERY =
      List.of(
          "--query-gpu=index,uuid,pci.bus_id,utilization.gpu,memory.used,memory.total",
          "--format=csv,noheader,nounits");

  private final VendorTools tools;
  private final Path pciDevices;

  GpuLoads(VendorTools tools, Path pciDevices) {
    this.tools = tools;
    this.pciDevices = pciDevices;
  }

  /**
   * The loads that are known of some GPUs of one vendor.
   *
   * @param environment the variables with which to find and run a tool
   */
  Map<Gpu, Load> of(List<Gpu> gpus, Map<String, String> environment) throws IOException {
    return switch (gpus.getFirst().vendor()) {
      case NVIDIA -> nvidia(gpus, environment);
      case AMD -> amd(gpus);
      case INTEL -> intel(gpus, environment);
    };
  }

  private Map<Gpu, Load> nvidia(List<Gpu> gpus, Map<String, String> environment)
      throws IOException {
    return parseNvidia(
        gpus, String.join("\n", tools.run("nvidia-smi", List.of(NVIDIA_QUERY), environment)));
  }

  static Map<Gpu, Load> parseNvidia(List<Gpu> gpus, String output) {
    Map<Gpu, Load> loads = new HashMap<>();
    for (List<String> row : output.lines().map(GpuLoads::cells).toList()) {
      for (Gpu gpu : gpus) {
        // The row of a GPU says nothing of one of its MIG instances.
        if (row.size() == 6 && !gpu.isMigInstance() && describes(row, gpu)) {
          loads.put(gpu, new Load(number(row.get(3)), number(row.get(4)), number(row.get(5))));
        }
      }
    }
    return loads;
  }

  /** nvidia-smi writes an address in capitals, with a domain of eight digits. */
  private static boolean describes(List<String> row, Gpu gpu) {
    String pci = gpu.location().pci();
    if (!gpu.uuid().isEmpty()) {
      return row.get(1).startsWith(gpu.uuid());
    }
    return pci.isEmpty()
        ? row.get(0).equals(gpu.id())
        : row.get(2).equalsIgnoreCase("0".repeat(Math.max(0, 16 - pci.length())) + pci);
  }

  private Map<Gpu, Load> amd(List<Gpu> gpus) {
    Map<Gpu, Load> loads = new HashMap<>();
    for (Gpu gpu : gpus) {
      Path device = pciDevices.resolve(gpu.location().pci());
      loads.put(
          gpu,
          new Load(
              number(device.resolve("gpu_busy_percent"), 1),
              number(device.resolve("mem_info_vram_used"), MEBIBYTE),
              number(device.resolve("mem_info_vram_total"), MEBIBYTE)));
    }
    return loads;
  }

  /** xpu-smi names a card by a number of its own in its output, so each card has its own call. */
  private Map<Gpu, Load> intel(List<Gpu> gpus, Map<String, String> environment) throws IOException {
    List<String> cards =
        gpus.stream()
            .map(gpu -> gpu.location().pci())
            .filter(pci -> !pci.isEmpty())
            .distinct()
            .toList();
    List<String> outputs;
    try {
      outputs = dump(cards, "-n", environment);
    } catch (VendorTools.ExitException version2) {
      // xpu-smi 2 has renamed the option for the number of samples.
      outputs = dump(cards, "--number", environment);
    }
    Map<Gpu, Load> loads = new HashMap<>();
    for (Gpu gpu : gpus) {
      int card = cards.indexOf(gpu.location().pci());
      parseIntel(card < 0 || outputs.isEmpty() ? "" : outputs.get(card))
          .ifPresent(load -> loads.put(gpu, load));
    }
    return loads;
  }

  static Optional<Load> parseIntel(String output) {
    List<String> row = cells(output.substring(output.lastIndexOf('\n') + 1));
    return row.size() == 4
        ? Optional.of(new Load(number(row.get(2)), number(row.get(3)), OptionalInt.empty()))
        : Optional.empty();
  }

  /** Metric 0 is the use in percent, and 18 the used memory in MiB. */
  private List<String> dump(List<String> cards, String count, Map<String, String> environment)
      throws IOException {
    return tools.run(
        "xpu-smi",
        cards.stream()
            .map(pci -> List.of("dump", "-d", pci, "--metrics", "0,18", count, "1"))
            .toList(),
        environment);
  }

  private static List<String> cells(String line) {
    return List.of(line.split(",", -1)).stream().map(String::strip).toList();
  }

  /** The whole part of a number. A tool writes words such as N/A for what it does not know. */
  private static OptionalInt number(String text) {
    int number = Ranges.number(text.split("\\.", 2)[0]);
    return number < 0 ? OptionalInt.empty() : OptionalInt.of(number);
  }

  private static OptionalInt number(Path file, int unit) {
    try {
      return number(String.valueOf(Long.parseLong(Files.readString(file).strip()) / unit));
    } catch (IOException | NumberFormatException unknown) {
      return OptionalInt.empty();
    }
  }
}
