package dev.convene.runtime.os.hardware;

import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.LevelZeroMask;
import dev.convene.runtime.plan.hardware.Vendor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Finds Intel's GPUs, one for each tile. Level Zero counts the cards whose render devices open. */
final class IntelGpus {
  private IntelGpus() {}

  static DriverGpus find(KernelFiles files, PciBus bus) {
    List<Gpu> tiles = new ArrayList<>();
    int closed = 0;
    for (String address : bus.gpus(Vendor.INTEL)) {
      String directory = PciBus.directory(address);
      Gpu card = Gpu.numbered(Vendor.INTEL, 0, "", bus.locate(address), "");
      int count = card.isIntegrated() ? 1 : tiles(files, directory);
      for (int minor : files.numbered(directory + "/drm", "renderD")) {
        if (files.opens("/dev/dri/renderD" + minor)) {
          tiles.addAll(Collections.nCopies(count, card));
        } else if (!card.isIntegrated()) {
          closed += count;
        }
      }
    }
    return new DriverGpus(Vendor.INTEL, LevelZeroMask.numbered(tiles), closed, "/sys/class/drm");
  }

  /**
   * The xe driver shows a card's tiles, and i915 a GT for each. A processor's GPU may have a second
   * GT, which is its media engine and no tile.
   */
  private static int tiles(KernelFiles files, String directory) {
    int count = files.numbered(directory, "tile").size();
    for (int card : files.numbered(directory + "/drm", "card")) {
      count = Math.max(count, files.numbered(directory + "/drm/card" + card + "/gt", "gt").size());
    }
    return Math.max(1, count);
  }
}
