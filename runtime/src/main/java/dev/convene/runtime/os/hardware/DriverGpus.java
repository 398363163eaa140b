package dev.convene.runtime.os.hardware;

import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Vendor;
import java.util.List;

/**
 * What one vendor's driver shows.
 *
 * @param gpus those whose device files open, numbered as the runtime numbers them
 * @param closed how many others the driver has
 * @param place where they were found, for a message
 */
record DriverGpus(Vendor vendor, List<Gpu> gpus, int closed, String place) {
  boolean isEmpty() {
    return gpus.isEmpty() && closed == 0;
  }

  /** Whether the vendor has nothing here but a processor's own GPU. */
  boolean isIntegrated() {
    return closed == 0 && gpus.stream().allMatch(Gpu::isIntegrated);
  }

  String source() {
    return "found in "
        + place
        + (closed == 0 ? "" : ", without " + closed + " whose device files do not open");
  }
}
