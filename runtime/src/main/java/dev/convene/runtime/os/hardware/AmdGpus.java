package dev.convene.runtime.os.hardware;

import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Vendor;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * Finds AMD's GPUs. ROCm counts the nodes of the KFD driver's topology whose render devices open,
 * in the order of those nodes. That is often not the order of PCI addresses.
 */
final class AmdGpus {
  private static final String NODES = "/sys/devices/virtual/kfd/kfd/topology/nodes/";
  private static final HexFormat HEX = HexFormat.of();

  private AmdGpus() {}

  static DriverGpus find(KernelFiles files, PciBus bus) {
    List<Gpu> gpus = new ArrayList<>();
    int closed = 0;
    for (int node : files.numbered(NODES, "")) {
      // Under a device cgroup, the properties of another job's GPU cannot be read.
      Map<String, String> facts = files.fields(NODES + node + "/properties", ' ');
      if (value(facts, "simd_count") == 0 && !facts.isEmpty()) {
        continue; // The node is a CPU.
      }
      if (!files.opens("/dev/kfd")
          || !files.opens("/dev/dri/renderD" + value(facts, "drm_render_minor"))) {
        closed++;
        continue;
      }
      String address = address(files, value(facts, "domain"), value(facts, "location_id"));
      long unique = value(facts, "unique_id");
      String uuid = unique == 0 ? "" : "GPU-" + HEX.toHexDigits(unique);
      String model = files.text(PciBus.directory(address) + "/product_name");
      gpus.add(Gpu.numbered(Vendor.AMD, gpus.size(), uuid, bus.locate(address), model));
    }
    return new DriverGpus(Vendor.AMD, gpus, closed, "/sys/class/kfd");
  }

  /** A partition of a GPU has its own number where the address has the function. */
  private static String address(KernelFiles files, long domain, long location) {
    String device = "%04x:%02x:%02x.".formatted(domain, location >> 8 & 0xff, location >> 3 & 0x1f);
    String type = files.text(PciBus.directory(device + (location & 7)) + "/class");
    return device + (Vendor.isGpuClass(type.replace("0x", "")) ? location & 7 : 0);
  }

  private static long value(Map<String, String> facts, String name) {
    try {
      return Long.parseUnsignedLong(facts.getOrDefault(name, "0"));
    } catch (NumberFormatException none) {
      return 0;
    }
  }
}
