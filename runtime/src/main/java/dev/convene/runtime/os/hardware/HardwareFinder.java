package dev.convene.runtime.os.hardware;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.LevelZeroMask;
import dev.convene.runtime.plan.hardware.ListedGpus;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.NetworkCard;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a host's hardware. It loads no vendor's library, and opens no device. */
public final class HardwareFinder {
  private HardwareFinder() {}

  /** The host's physical memory in bytes; negative if it is not known. */
  public static long memoryOfHost() {
    return Memory.ofHost(new KernelFiles("/"));
  }

  /**
   * The memory by which a JVM sizes its heap: the host's, or less in a cgroup. The cgroups take
   * longer to read, and are left out if the host has less than {@code exactFrom} bytes.
   */
  public static long memoryOfJvm(long exactFrom) {
    long host = memoryOfHost();
    return host < exactFrom ? host : Memory.usable(new KernelFiles("/"), Map.of());
  }

  /**
   * Blocks while it reads. What cannot be read is left out.
   *
   * @param root the directory that holds sys, proc and dev
   * @param environment the variables of this process, by which its scheduler or caller limits it
   */
  public static Hardware find(String root, Map<String, String> environment) {
    KernelFiles files = new KernelFiles(root);
    PciBus bus = new PciBus(files);
    Hardware host =
        new Hardware(
            List.of(),
            whyNone(bus),
            cards(files, bus),
            Memory.nodes(files),
            Memory.usable(files, environment));
    Optional<DriverGpus> driver = choose(files, bus, environment);
    if (driver.isEmpty()) {
      return VisibleGpus.within(ListedGpus.instead(host, likely(files), environment), environment);
    }
    Hardware found = host.withGpus(driver.get().gpus(), List.of(), driver.get().source());
    found = VisibleGpus.within(ListedGpus.withUnknownUuids(found, environment), environment);
    if (driver.get().closed() == 0) {
      found = ListedGpus.withinSlurm(found, environment);
    }
    return LevelZeroMask.withoutIntegrated(found);
  }

  /**
   * Picks one vendor of those that the host has. A processor's own GPU comes last. Before that,
   * GPUs that open decide, then the vendor's variable being set, and then their number.
   */
  private static Optional<DriverGpus> choose(
      KernelFiles files, PciBus bus, Map<String, String> environment) {
    return List.of(
            NvidiaGpus.find(files, bus), AmdGpus.find(files, bus), IntelGpus.find(files, bus))
        .stream()
        .filter(driver -> !driver.isEmpty())
        .min(
            Comparator.comparing(DriverGpus::isIntegrated)
                .thenComparing(driver -> driver.gpus().isEmpty())
                .thenComparing(driver -> !environment.containsKey(driver.vendor().variable()))
                .thenComparingInt(driver -> -driver.gpus().size()));
  }

  /** The vendors, in the order in which to believe their variables. */
  private static List<Vendor> likely(KernelFiles files) {
    return files.exists("/dev/kfd")
        ? List.of(Vendor.AMD, Vendor.NVIDIA, Vendor.INTEL)
        : List.of(Vendor.values());
  }

  private static String whyNone(PciBus bus) {
    for (Vendor vendor : Vendor.values()) {
      if (!bus.gpus(vendor).isEmpty()) {
        return "sysfs shows no compute driver for the GPU at " + bus.gpus(vendor).getFirst();
      }
    }
    return Hardware.NO_GPU;
  }

  /** By PCI address, and a card's RDMA devices before its interfaces. */
  private static List<NetworkCard> cards(KernelFiles files, PciBus bus) {
    List<NetworkCard> cards = new ArrayList<>();
    for (boolean rdma : List.of(true, false)) {
      String directory = rdma ? "/sys/class/infiniband/" : "/sys/class/net/";
      for (String name : files.list(directory)) {
        String card = directory + name;
        bus.owner(card + "/device")
            .map(bus::locate)
            .ifPresent(
                at ->
                    cards.add(
                        new NetworkCard(
                            name,
                            rdma,
                            at,
                            address(files, card, rdma),
                            packageOf(files, at.cpus()))));
      }
    }
    cards.sort((a, b) -> Location.comparePci(a.location().pci(), b.location().pci()));
    return cards;
  }

  /** The package that has all these CPUs, if one has. */
  private static CpuSet packageOf(KernelFiles files, CpuSet cpus) {
    CpuSet all =
        files.cpus("/sys/devices/system/cpu/cpu" + cpus.first() + "/topology/core_siblings_list");
    return cpus.and(all).equals(cpus) ? all : CpuSet.NONE;
  }

  private static String address(KernelFiles files, String card, boolean rdma) {
    return rdma
        ? files.text(card + "/node_guid") + "::" + files.text(card + "/sys_image_guid")
        : files.text(card + "/address");
  }
}
