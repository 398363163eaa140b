package dev.convene.runtime.os.hardware;

import dev.convene.runtime.plan.hardware.Hardware;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Writes the files of an invented host: two packages, each with two NUMA nodes of four CPUs and 16
 * GiB. The formats are those of the kernel's Documentation/ABI, and of each driver's source.
 */
public record SysfsTree(Path root) {
  public static final String KFD = "sys/devices/virtual/kfd/kfd/topology/nodes/";

  public static SysfsTree host(Path root) {
    SysfsTree tree = new SysfsTree(root);
    tree.file("proc/meminfo", "MemTotal:       67108864 kB\nMemFree:         1000000 kB");
    tree.file("proc/self/status", "Name:\tjava\nMems_allowed:\t0000000f\nMems_allowed_list:\t0-3");
    for (int node = 0; node < 4; node++) {
      tree.node(node, cpus(node), 16 << 20);
    }
    for (int cpu = 0; cpu < 16; cpu += 4) {
      String directory = "sys/devices/system/cpu/cpu" + cpu;
      tree.file(directory + "/topology/core_siblings_list", cpu < 8 ? "0-7" : "8-15");
    }
    // ASPEED's display, as nearly every server has it.
    return tree.pci("0000:02:00.0", "030000", "1a03", 0, "ast");
  }

  public Hardware find(Map<String, String> environment) {
    return HardwareFinder.find(root.toString(), environment);
  }

  public SysfsTree node(int node, String cpus, long kibibytes) {
    String directory = "sys/devices/system/node/node" + node;
    return file(directory + "/cpulist", cpus)
        .file(directory + "/meminfo", "Node " + node + " MemTotal:       " + kibibytes + " kB");
  }

  public SysfsTree pci(String address, String type, String vendor, int node, String driver) {
    String device = device(address);
    file(device + "/class", "0x" + type).file(device + "/vendor", "0x" + vendor);
    file(device + "/numa_node", String.valueOf(node));
    file(device + "/local_cpulist", node < 0 ? "0-15" : cpus(node));
    file("sys/bus/pci/drivers/" + driver + "/bind", "");
    return link(device + "/driver", "sys/bus/pci/drivers/" + driver)
        .link("sys/bus/pci/devices/" + address, device);
  }

  public static String device(String address) {
    return "sys/devices/pci0000:00/0000:00:01.0/" + address;
  }

  public static String nvidiaUuid(int minor) {
    return "GPU-" + minor + "f2e1d0c-aaaa-bbbb-cccc-0123456789ab";
  }

  public SysfsTree nvidia(String address, int node, int minor) {
    pci(address, "030200", "10de", node, "nvidia");
    return file("dev/nvidiactl", "")
        .file("dev/nvidia" + minor, "")
        .file(
            information(address),
            """
            Model: \t\t NVIDIA A100-SXM4-40GB
            IRQ:   \t\t 200
            GPU UUID: \t %s
            Bus Type: \t PCIe
            Bus Location: \t %s
            Device Minor: \t %d
            GPU Excluded:\t No"""
                .formatted(nvidiaUuid(minor), address, minor));
  }

  public static String information(String address) {
    return "proc/driver/nvidia/gpus/" + address + "/information";
  }

  public SysfsTree migInstance(int minor, int instance, int capability) {
    return file("dev/nvidia-caps/nvidia-cap" + capability, "")
        .file(
            "proc/driver/nvidia/capabilities/gpu" + minor + "/mig/gi" + instance + "/ci0/access",
            "DeviceFileMinor: " + capability + "\nDeviceFileMode: 292\nDeviceFileModify: 1");
  }

  public SysfsTree kfdCpu(int number) {
    return file("dev/kfd", "")
        .file(KFD + number + "/properties", "cpu_cores_count 4\nsimd_count 0\ndrm_render_minor 0");
  }

  /** Its render device has the minor number 128 above the node's, and its ID is 0xab00 above it. */
  public SysfsTree kfdGpu(int number, int domain, int location) {
    return file("dev/dri/renderD" + (128 + number), "")
        .file(
            KFD + number + "/properties",
            """
            cpu_cores_count 0
            simd_count 440
            vendor_id 4098
            location_id %d
            domain %d
            drm_render_minor %d
            unique_id %s"""
                .formatted(
                    location,
                    domain,
                    128 + number,
                    Long.toUnsignedString(0xf000_0000_0000_ab00L + number)));
  }

  /** {@code parts} are directories of the device, such as its tiles. */
  public SysfsTree intel(String address, int node, int card, String driver, String... parts) {
    pci(address, "038000", "8086", node, driver);
    file(device(address) + "/drm/card" + card + "/dev", "226:" + card);
    file(device(address) + "/drm/renderD" + (128 + card) + "/dev", "226:" + (128 + card));
    for (String part : parts) {
      file(device(address) + "/" + part + "/id", "");
    }
    return file("dev/dri/renderD" + (128 + card), "");
  }

  /** {@code owner} is the directory of the device that has the interface. */
  public SysfsTree netInterface(String name, String owner, String address) {
    return file(owner + "/net/" + name + "/address", address)
        .link(owner + "/net/" + name + "/device", owner)
        .link("sys/class/net/" + name, owner + "/net/" + name);
  }

  public SysfsTree rdma(String name, String address, int node, String guid) {
    String directory = device(address) + "/infiniband/" + name;
    return pci(address, "020700", "15b3", node, "mlx5_core")
        .file(directory + "/node_guid", guid)
        .file(directory + "/sys_image_guid", "0c42:a103:0000:0001")
        .link(directory + "/device", device(address))
        .link("sys/class/infiniband/" + name, directory);
  }

  public SysfsTree file(String path, String text) {
    return change(path, file -> Files.writeString(file, text + "\n"));
  }

  /** To the finder, a file that is missing is like one that a device cgroup refuses. */
  public SysfsTree without(String path) {
    return change(path, Files::delete);
  }

  public SysfsTree link(String path, String target) {
    return change(
        path,
        link ->
            Files.createSymbolicLink(
                link, link.resolve("..").normalize().relativize(root.resolve(target))));
  }

  private interface Change {
    void make(Path file) throws IOException;
  }

  private SysfsTree change(String path, Change change) {
    try {
      Files.createDirectories(root.resolve(path + "/..").normalize());
      change.make(root.resolve(path));
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String cpus(int node) {
    return 4 * node + "-" + (4 * node + 3);
  }
}
