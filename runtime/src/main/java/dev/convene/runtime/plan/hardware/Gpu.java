package dev.convene.runtime.plan.hardware;

/**
 * A GPU, or a MIG instance of one: what one word of its vendor's variable names.
 *
 * @param index the number that its runtime gives it when no variable limits the process. NVIDIA's
 *     are counted in the order of PCI addresses, and each MIG instance and each of Intel's tiles
 *     counts as one. No other GPU of the host has it
 * @param id the word that names it in its vendor's variable. No other GPU of the host has it
 * @param uuid its UUID as the runtime writes it; empty if it is not known
 * @param model its product name; empty if it is not known
 */
public record Gpu(
    Vendor vendor, int index, String id, String uuid, Location location, String model) {
  public Gpu(Vendor vendor, int index, String id, String uuid, Location location) {
    this(vendor, index, id, uuid, location, "");
  }

  /** A GPU that its variable names by its index. */
  public static Gpu numbered(
      Vendor vendor, int index, String uuid, Location location, String model) {
    return new Gpu(vendor, index, String.valueOf(index), uuid, location, model);
  }

  public Gpu withId(String word) {
    return new Gpu(vendor, index, word, uuid, location, model);
  }

  public boolean isMigInstance() {
    return id.startsWith("MIG-");
  }

  /** Intel puts the GPU of a processor at this address. */
  public boolean isIntegrated() {
    return vendor == Vendor.INTEL && location.pci().startsWith("0000:00:02.");
  }
}
