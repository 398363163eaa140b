package dev.convene.runtime.plan.hardware;

import java.util.Optional;

/** Whose runtime drives a GPU. */
public enum Vendor {
  NVIDIA("CUDA_VISIBLE_DEVICES"),
  AMD("ROCR_VISIBLE_DEVICES"),
  INTEL("ZE_AFFINITY_MASK");

  private final String variable;

  Vendor(String variable) {
    this.variable = variable;
  }

  /** The variable that lists the GPUs that a process sees. */
  public String variable() {
    return variable;
  }

  /** Whether a PCI class, in hexadecimal digits, is that of a display or an accelerator. */
  public static boolean isGpuClass(String pciClass) {
    return pciClass.startsWith("03") || pciClass.startsWith("1200");
  }

  /**
   * The vendor of the PCI device with this class and vendor ID, if it is a GPU. A service
   * processor's display has a GPU's class, but another vendor.
   */
  public static Optional<Vendor> ofGpu(String pciClass, String vendorId) {
    boolean display = pciClass.startsWith("03");
    return switch (vendorId) {
      case "10de" -> display ? Optional.of(NVIDIA) : Optional.empty();
      // AMD's MI300 is an accelerator. Intel's accelerators are no GPUs.
      case "1002" -> isGpuClass(pciClass) ? Optional.of(AMD) : Optional.empty();
      case "8086" -> display ? Optional.of(INTEL) : Optional.empty();
      default -> Optional.empty();
    };
  }
}
