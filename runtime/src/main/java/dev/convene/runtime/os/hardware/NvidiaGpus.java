package dev.convene.runtime.os.hardware;

import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Finds NVIDIA's GPUs and MIG instances. CUDA counts the GPUs whose device files open. The number
 * in such a file's name is not that count, and need not follow the order of PCI addresses.
 */
final class NvidiaGpus {
  private static final String DRIVER = "/proc/driver/nvidia";

  private NvidiaGpus() {}

  static DriverGpus find(KernelFiles files, PciBus bus) {
    List<String> addresses = files.list(DRIVER + "/gpus");
    if (addresses.isEmpty()) {
      return fromDeviceFiles(files, bus);
    }
    addresses.sort(Location::comparePci);
    // Without a service that makes the device files, CUDA's first call has this program make them.
    boolean madeLater = !files.exists("/dev/nvidiactl") && files.exists("/usr/bin/nvidia-modprobe");
    List<Gpu> gpus = new ArrayList<>();
    int closed = 0;
    for (String address : addresses) {
      Map<String, String> facts = files.fields(DRIVER + "/gpus/" + address + "/information", ':');
      int minor = Ranges.number(facts.getOrDefault("Device Minor", ""));
      if ("Yes".equals(facts.getOrDefault("GPU Excluded", facts.get("Blacklisted")))
          || !(madeLater || files.opens("/dev/nvidia" + minor))) {
        closed++;
        continue;
      }
      // A GPU that has never been started may have question marks for a UUID.
      String uuid = facts.getOrDefault("GPU UUID", "?");
      uuid = uuid.contains("?") ? "" : uuid;
      String model = facts.getOrDefault("Model", "");
      Location location = bus.locate(address);
      List<String> instances = uuid.isEmpty() ? List.of() : instances(files, minor);
      if (instances.isEmpty()) {
        gpus.add(Gpu.numbered(Vendor.NVIDIA, gpus.size(), uuid, location, model));
      }
      for (String instance : instances) {
        if (mayUse(files, minor, instance)) {
          String name = "MIG-" + uuid + instance.replace("gi", "").replace("ci", "");
          gpus.add(new Gpu(Vendor.NVIDIA, gpus.size(), name, "", location, model));
        } else {
          closed++;
        }
      }
    }
    if (gpus.stream().anyMatch(Gpu::isMigInstance)) {
      // CUDA does not count instances as the indices here do.
      gpus.replaceAll(gpu -> gpu.uuid().isEmpty() ? gpu : gpu.withId(gpu.uuid()));
    }
    return new DriverGpus(Vendor.NVIDIA, gpus, closed, DRIVER);
  }

  /** A GPU's compute instances, as paths such as {@code /gi1/ci0}. */
  private static List<String> instances(KernelFiles files, int minor) {
    List<String> paths = new ArrayList<>();
    for (int outer : files.numbered(mig(minor), "gi")) {
      for (int inner : files.numbered(mig(minor) + "/gi" + outer, "ci")) {
        paths.add("/gi" + outer + "/ci" + inner);
      }
    }
    return paths;
  }

  /** A scheduler grants an instance by the device file of its capability. */
  private static boolean mayUse(KernelFiles files, int minor, String instance) {
    String device =
        "/dev/nvidia-caps/nvidia-cap"
            + files.fields(mig(minor) + instance + "/access", ':').get("DeviceFileMinor");
    return !files.exists("/dev/nvidia-caps") || files.opensForReading(device);
  }

  private static String mig(int minor) {
    return DRIVER + "/capabilities/gpu" + minor + "/mig";
  }

  /**
   * A sandbox may hide the driver's directory. Only a full set of files tells which GPU is which.
   */
  private static DriverGpus fromDeviceFiles(KernelFiles files, PciBus bus) {
    List<String> addresses = new ArrayList<>(bus.gpus(Vendor.NVIDIA));
    addresses.removeIf(address -> !bus.driver(address).equals("nvidia"));
    // Device files can outlast their driver.
    boolean loaded = !addresses.isEmpty() || files.exists(DRIVER);
    List<Integer> minors = loaded ? files.numbered("/dev", "nvidia") : new ArrayList<>();
    minors.removeIf(minor -> !files.opens("/dev/nvidia" + minor));
    List<Gpu> gpus = new ArrayList<>();
    for (int index = 0; index < minors.size(); index++) {
      Location location =
          minors.size() == addresses.size() ? bus.locate(addresses.get(index)) : Location.UNKNOWN;
      gpus.add(Gpu.numbered(Vendor.NVIDIA, index, "", location, ""));
    }
    return new DriverGpus(Vendor.NVIDIA, gpus, Math.max(0, addresses.size() - gpus.size()), "/dev");
  }
}
