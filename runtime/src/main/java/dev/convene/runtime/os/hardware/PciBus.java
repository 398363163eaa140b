package dev.convene.runtime.os.hardware;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The devices of the PCI bus, as sysfs shows them. */
final class PciBus {
  private static final String DEVICES = "/sys/bus/pci/devices/";

  private final KernelFiles files;
  private final Map<Vendor, List<String>> gpus = new EnumMap<>(Vendor.class);

  PciBus(KernelFiles files) {
    this.files = files;
    List<String> addresses = files.list(DEVICES);
    addresses.sort(Location::comparePci);
    for (String address : addresses) {
      // The file has "0x", the class, the subclass and the programming interface.
      String type = files.text(directory(address) + "/class").replace("0x", "");
      if (Vendor.isGpuClass(type)) {
        Vendor.ofGpu(type, files.text(directory(address) + "/vendor").replace("0x", ""))
            .ifPresent(vendor -> gpus.computeIfAbsent(vendor, _ -> new ArrayList<>()).add(address));
      }
    }
  }

  static String directory(String address) {
    return DEVICES + address;
  }

  /** The addresses of a vendor's GPUs, in rising order, whichever driver has them. */
  List<String> gpus(Vendor vendor) {
    return gpus.getOrDefault(vendor, List.of());
  }

  String driver(String address) {
    List<String> path = files.target(directory(address) + "/driver");
    return path.isEmpty() ? "" : path.getLast();
  }

  /** The PCI device that has the device behind this link. One on USB has none. */
  Optional<String> owner(String link) {
    for (String name : files.target(link).reversed()) {
      if (name.startsWith("usb")) {
        break;
      }
      if (name.contains(":") && files.exists(directory(name))) {
        return Optional.of(name);
      }
    }
    return Optional.empty();
  }

  Location locate(String address) {
    int node = Ranges.number(files.text(directory(address) + "/numa_node"));
    CpuSet cpus = files.cpus(directory(address) + "/local_cpulist");
    if (node >= 0 && cpus.isEmpty()) {
      cpus = Memory.nearestCpus(files, node);
    }
    return new Location(address, node < 0 ? OptionalInt.empty() : OptionalInt.of(node), cpus);
  }
}
