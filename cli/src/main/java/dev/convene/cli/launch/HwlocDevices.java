package dev.convene.cli.launch;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.LevelZeroMask;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.NetworkCard;
import dev.convene.runtime.plan.hardware.NumaNode;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Reads GPUs, network cards and memory from hwloc's objects. The PCI devices say what there is.
 * Their OS devices, where the file has them, give names, UUIDs, tiles and AMD's numbers.
 */
final class HwlocDevices {
  /** The ES1000 and Rage XL, displays of service processors under the vendor ID of AMD's GPUs. */
  private static final List<String> SERVICE_DISPLAYS = List.of("[1002:515e]", "[1002:4752]");

  private static final int MAX_TILES = 16;

  private final List<HwlocObject> devices;
  private final List<NumaNode> nodes = new ArrayList<>();

  private HwlocDevices(List<HwlocObject> objects) {
    devices =
        objects.stream()
            .filter(object -> object.is("PCIDev"))
            .sorted((a, b) -> Location.comparePci(a.get("pci_busid"), b.get("pci_busid")))
            .toList();
    for (HwlocObject node : objects) {
      int number = Ranges.number(node.get("os_index"));
      if (node.is("NUMANode") && number >= 0 && isMainMemory(node)) {
        nodes.add(new NumaNode(number, node.mask("cpuset"), bytes(node)));
      }
    }
  }

  /** {@code file} is the name for messages. The first object is the machine. */
  static Hardware read(String file, List<HwlocObject> objects) {
    HwlocDevices machine = new HwlocDevices(objects);
    HwlocObject root = objects.getFirst();
    // hwloc 1 has no NUMA node in a machine that has only one.
    if (objects.stream().noneMatch(object -> object.is("NUMANode"))) {
      machine.nodes.add(new NumaNode(0, root.nearestCpus(), bytes(root)));
    }
    List<NumaNode> allowed = new ArrayList<>(machine.nodes);
    if (!root.get("allowed_nodeset").isEmpty() && !root.get("allowed_nodeset").contains("...")) {
      List<Integer> numbers = root.mask("allowed_nodeset").toList();
      allowed.removeIf(node -> !numbers.contains(node.number()));
    }
    long memory = allowed.stream().mapToLong(NumaNode::memory).sum();
    allowed.removeIf(node -> node.cpus().isEmpty());
    List<Gpu> gpus = machine.gpus();
    String source = gpus.isEmpty() ? file + " describes no GPU" : "read from " + file;
    return LevelZeroMask.withoutIntegrated(
        new Hardware(gpus, source, machine.cards(), allowed, memory));
  }

  /** hwloc shows a GPU's memory as a NUMA node on some machines. */
  private static boolean isMainMemory(HwlocObject node) {
    return !node.get("subtype").equals("GPUMemory")
        && (node.get("local_memory").isEmpty() || bytes(node) > 0);
  }

  private static long bytes(HwlocObject node) {
    String text = node.get("local_memory");
    // The bound keeps the sum of the nodes from overflowing.
    return text.isEmpty() ? 0 : Math.clamp(Long.parseLong(text), 0, 1L << 50);
  }

  /** The GPUs of the vendor that has most. A processor's own GPU counts only if it is alone. */
  private List<Gpu> gpus() {
    List<Gpu> most = List.of();
    for (Vendor vendor : Vendor.values()) {
      List<Gpu> gpus = gpus(vendor);
      if (most.isEmpty()
          || gpus.stream().filter(gpu -> !gpu.isIntegrated()).count() > most.size()) {
        most = gpus;
      }
    }
    return most;
  }

  private List<Gpu> gpus(Vendor vendor) {
    List<HwlocObject> cards = new ArrayList<>(devices);
    cards.removeIf(device -> !vendor(device).equals(Optional.of(vendor)));
    // A card that the runtime did not report was out of reach, and is not counted.
    if (cards.stream().anyMatch(card -> !runtimeDevices(card).isEmpty())) {
      cards.removeIf(card -> runtimeDevices(card).isEmpty());
    }
    List<Unit> units = new ArrayList<>();
    for (HwlocObject card : cards) {
      String uuid = vendor == Vendor.AMD ? amdUuid(card) : info(card, "NVIDIAUUID");
      String model = info(card, vendor == Vendor.INTEL ? "LevelZeroModel" : "GPUModel");
      Gpu gpu =
          Gpu.numbered(
              vendor, 0, uuid, locate(card), model.isEmpty() ? card.get("PCIDevice") : model);
      if (vendor == Vendor.AMD) {
        amdNumbers(card).forEach(number -> units.add(new Unit(number, gpu)));
      } else {
        int tiles = Math.clamp(Ranges.number(info(card, "LevelZeroSubdevices")), 1, MAX_TILES);
        units.addAll(Collections.nCopies(tiles, new Unit(0, gpu)));
      }
    }
    units.sort(Comparator.comparingInt(Unit::order));
    List<Gpu> gpus = new ArrayList<>();
    for (Unit unit : units) {
      Gpu gpu = unit.gpu();
      gpus.add(Gpu.numbered(vendor, gpus.size(), gpu.uuid(), gpu.location(), gpu.model()));
    }
    return vendor == Vendor.INTEL ? LevelZeroMask.numbered(gpus) : gpus;
  }

  /** A GPU, a tile or a partition. Those of equal order stay in the order of PCI addresses. */
  private record Unit(int order, Gpu gpu) {}

  /** A {@code pci_type} reads {@code CLASS [VENDOR:DEVICE] [SUBVENDOR:SUBDEVICE] REVISION}. */
  private static Optional<Vendor> vendor(HwlocObject device) {
    String[] words = device.get("pci_type").split(" ", -1);
    return words.length < 2 || words[1].length() < 5 || SERVICE_DISPLAYS.contains(words[1])
        ? Optional.empty()
        : Vendor.ofGpu(words[0], words[1].substring(1, 5));
  }

  private static List<HwlocObject> runtimeDevices(HwlocObject card) {
    List<String> prefixes = List.of("cuda", "nvml", "rsmi", "opencl", "ze");
    return card.children().stream()
        .filter(child -> prefixes.stream().anyMatch(child.get("name")::startsWith))
        .toList();
  }

  /**
   * The numbers in the names of the card's OS devices, one for each partition. OpenCL's are ROCm's
   * own. Those of ROCm SMI and of the render devices follow the driver's order too.
   */
  private static List<Integer> amdNumbers(HwlocObject card) {
    for (String prefix : List.of("opencl", "rsmi", "renderD")) {
      List<Integer> numbers = new ArrayList<>();
      for (HwlocObject child : card.children()) {
        String name = child.get("name");
        if (name.startsWith(prefix)) {
          // OpenCL's names are like opencl0d3, for device 3 of platform 0.
          int start = prefix.equals("opencl") ? name.lastIndexOf('d') + 1 : prefix.length();
          numbers.add(Ranges.number(name.substring(start)));
        }
      }
      if (!numbers.isEmpty()) {
        return numbers;
      }
    }
    return List.of(0);
  }

  private static String amdUuid(HwlocObject card) {
    String digits = info(card, "AMDUUID");
    return digits.isEmpty() || digits.equals("0")
        ? ""
        : "GPU-" + "0".repeat(Math.max(0, 16 - digits.length())) + digits;
  }

  /** The first value that any OS device of the card has for a name. */
  private static String info(HwlocObject card, String name) {
    return card.children().stream()
        .map(child -> child.get(name))
        .filter(value -> !value.isEmpty())
        .findFirst()
        .orElse("");
  }

  private List<NetworkCard> cards() {
    List<NetworkCard> cards = new ArrayList<>();
    for (HwlocObject device : devices) {
      String type = device.get("pci_type");
      if (!type.startsWith("02") && !type.startsWith("0c06")) {
        continue;
      }
      int first = cards.size();
      for (HwlocObject child : device.children()) {
        String name = child.get("name");
        if (child.get("osdev_type").equals("3")) {
          String guids = child.get("NodeGUID") + "::" + child.get("SysImageGUID");
          cards.add(first, new NetworkCard(name, true, locate(device), guids, CpuSet.NONE));
        } else if (child.get("osdev_type").equals("2")) {
          cards.add(
              new NetworkCard(name, false, locate(device), child.get("Address"), CpuSet.NONE));
        }
      }
      if (cards.size() == first) {
        // Without OS devices a card has no name but its address. These classes are InfiniBand.
        boolean rdma = type.startsWith("0207") || type.startsWith("0c06");
        cards.add(new NetworkCard(device.get("pci_busid"), rdma, locate(device)));
      }
    }
    return cards;
  }

  /** A device has a NUMA node if the CPUs above it belong to one alone. */
  private Location locate(HwlocObject device) {
    CpuSet cpus = device.nearestCpus();
    List<NumaNode> near = nodes.stream().filter(node -> node.cpus().intersects(cpus)).toList();
    boolean one =
        !near.isEmpty()
            && near.stream().allMatch(node -> node.cpus().equals(near.getFirst().cpus()));
    return new Location(
        device.get("pci_busid"),
        one ? OptionalInt.of(near.getFirst().number()) : OptionalInt.empty(),
        cpus);
  }
}
